#include "tests/gpu/questions/footprints.h"

#include <cstring>
#include <span>

namespace graphtune::questions {
namespace {

std::optional<Range> allocationOf(CUdeviceptr pointer)
{
    CUdeviceptr base = 0;
    std::size_t bytes = 0;
    unsigned type = 0;
    if (CU_TRY(cuMemGetAddressRange, &base, &bytes, pointer) != CUDA_SUCCESS ||
        (CU_TRY(cuPointerGetAttribute, &type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, pointer) == CUDA_SUCCESS &&
         type == CU_MEMORYTYPE_HOST))
        return std::nullopt;
    return Range{base, base + bytes};
}

std::vector<std::span<const char>> argumentsOf(CUgraphNode node)
{
    CUDA_KERNEL_NODE_PARAMS kernel{};
    CU_MUST(cuGraphKernelNodeGetParams, node, &kernel);
    if (!kernel.func)
        CU_MUST(cuKernelGetFunction, &kernel.func, kernel.kern);
    std::vector<std::span<const char>> arguments;
    for (std::size_t offset = 0, bytes = 0;
         kernel.kernelParams &&
         CU_TRY(cuFuncGetParamInfo, kernel.func, arguments.size(), &offset, &bytes) == CUDA_SUCCESS;)
        arguments.emplace_back(static_cast<const char*>(kernel.kernelParams[arguments.size()]), bytes);
    const char* packed = nullptr;
    std::size_t packedBytes = 0;
    for (auto* option = kernel.extra; option && option[0] != CU_LAUNCH_PARAM_END; option += 2) {
        if (option[0] == CU_LAUNCH_PARAM_BUFFER_POINTER)
            packed = static_cast<const char*>(option[1]);
        else if (option[0] == CU_LAUNCH_PARAM_BUFFER_SIZE)
            packedBytes = *static_cast<const std::size_t*>(option[1]);
    }
    if (packed)
        arguments.emplace_back(packed, packedBytes);
    return arguments;
}

std::set<CUdeviceptr> pointersOf(CUgraphNode node)
{
    std::set<CUdeviceptr> pointers;
    for (auto argument : argumentsOf(node))
        for (CUdeviceptr word = 0; argument.size() >= sizeof word; argument = argument.subspan(sizeof word)) {
            std::memcpy(&word, argument.data(), sizeof word);
            if (word != 0 && allocationOf(word))
                pointers.insert(word);
        }
    return pointers;
}

Range bufferAt(CUdeviceptr pointer, const std::vector<Range>& blocks, const std::set<CUdeviceptr>& allPointers)
{
    Range buffer{pointer, pointer};
    for (const auto& block : blocks)
        if (block.begin <= pointer && pointer < block.end)
            buffer = {std::min(buffer.begin, block.begin), std::max(buffer.end, block.end)};
    const auto allocation = *allocationOf(pointer);
    if (const auto next = allPointers.upper_bound(pointer); buffer.size() == 0)
        buffer.end = next == allPointers.end() ? allocation.end : *next;
    return {std::max(buffer.begin, allocation.begin), std::min(buffer.end, allocation.end)};
}

} // namespace

std::optional<Transfer> transferOf(CUgraphNode node)
{
    const auto kind = nodeKind(node);
    if (CUDA_MEMSET_NODE_PARAMS fill{}; kind == "fill") {
        CU_MUST(cuGraphMemsetNodeGetParams, node, &fill);
        const unsigned pattern = fill.elementSize == 1   ? (fill.value & 0xffU) * 0x01010101U
                                 : fill.elementSize == 2 ? (fill.value & 0xffffU) * 0x00010001U
                                                         : fill.value;
        if (fill.height <= 1 && allocationOf(fill.dst))
            return Transfer{{fill.dst, fill.dst + fill.width * fill.elementSize}, 0, pattern};
    } else if (CUDA_MEMCPY3D copy{}; kind == "copy") {
        CU_MUST(cuGraphMemcpyNodeGetParams, node, &copy);
        const auto isLinear = [](CUmemorytype type) {
            return type == CU_MEMORYTYPE_DEVICE || type == CU_MEMORYTYPE_UNIFIED;
        };
        const auto from = copy.srcDevice + copy.srcXInBytes, to = copy.dstDevice + copy.dstXInBytes;
        if (isLinear(copy.srcMemoryType) && isLinear(copy.dstMemoryType) && copy.Height <= 1 && copy.Depth <= 1 &&
            copy.srcY + copy.srcZ + copy.dstY + copy.dstZ == 0 && allocationOf(from) && allocationOf(to))
            return Transfer{{to, to + copy.WidthInBytes}, from};
    }
    return std::nullopt;
}

Footprints::Footprints(const Shape& shape, const std::vector<Range>& blocks) : byNode(shape.nodes.size())
{
    std::vector<std::set<CUdeviceptr>> pointers;
    std::set<CUdeviceptr> allPointers;
    for (const auto node : shape.nodes) {
        pointers.push_back(nodeKind(node) == "kernel" ? pointersOf(node) : std::set<CUdeviceptr>());
        allPointers.insert(pointers.back().begin(), pointers.back().end());
    }
    for (std::size_t node = 0; node < byNode.size(); ++node) {
        auto& accesses = byNode[node];
        for (const auto pointer : pointers[node])
            accesses.push_back({bufferAt(pointer, blocks, allPointers)});
        if (const auto transfer = transferOf(shape.nodes[node])) {
            accesses.push_back({transfer->to, true});
            if (transfer->from != 0)
                accesses.push_back({{transfer->from, transfer->from + transfer->to.size()}});
        }
        for (const auto& access : accesses)
            allocations.insert(*allocationOf(access.range.begin));
    }
}

} // namespace graphtune::questions
