#include "core/model/rules/occupancy.h"

#include "core/base/text.h"
#include "core/model/labels.h"

#if GRAPHTUNE_WITH_CUDA
#include <cuda_occupancy.h>
#endif

#include <algorithm>

namespace graphtune {
namespace {

constexpr int defaultCarveout = -1;

#if GRAPHTUNE_WITH_CUDA

/// The calculator divides by these numbers and multiplies them as `int`, and they can come from any file.
bool isPlausible(const Multiprocessors& limits, const KernelFacts& kernel)
{
    const auto within = [](std::initializer_list<std::int64_t> numbers, std::int64_t least, std::int64_t most) {
        return std::ranges::all_of(numbers, [&](std::int64_t number) { return number >= least && number <= most; });
    };
    constexpr std::int64_t few = 1024;
    constexpr std::int64_t many = std::int64_t{1} << 24;
    return !kernel.block.empty() && kernel.block.size() <= 3 &&
           std::ranges::all_of(kernel.block, [&](std::int64_t extent) { return within({extent}, 1, few); }) &&
           within({limits.warpSize}, 1, few) && within({limits.threads}, limits.warpSize, many) &&
           within({kernel.registers.value_or(-1)}, 0, few) &&
           within({kernel.staticSharedBytes.value_or(-1), kernel.dynamicSharedBytes.value_or(-1), limits.sharedBytes,
                   limits.reservedSharedBytesPerBlock},
                  0, many);
}

/// Only the sum of the two kinds of shared memory matters, and a trace may give no more.
KernelFacts factsForOccupancy(const Node& node)
{
    auto kernel = node.kernel;
    if (kernel.summedSharedBytes) {
        kernel.staticSharedBytes = 0;
        kernel.dynamicSharedBytes = kernel.summedSharedBytes;
    }
    return kernel;
}

std::optional<Occupancy> calculateOccupancy(const Graph& graph, NodeId node, int carveout)
{
    if (graph.backend != Backend::Cuda || !graph.device || !graph.device->multiprocessors)
        return std::nullopt;
    const auto& limits = *graph.device->multiprocessors;
    const auto kernel = factsForOccupancy(graph.nodes.at(node));
    if (!isPlausible(limits, kernel))
        return std::nullopt;
    std::int64_t threads = 1;
    for (const auto extent : kernel.block)
        threads *= extent;
    if (threads > std::min(limits.threadsPerBlock, limits.threads))
        return std::nullopt;

    cudaOccDeviceProp device;
    device.computeMajor = static_cast<int>(limits.major);
    device.computeMinor = static_cast<int>(limits.minor);
    device.maxThreadsPerBlock = static_cast<int>(limits.threadsPerBlock);
    device.maxThreadsPerMultiprocessor = static_cast<int>(limits.threads);
    device.regsPerBlock = static_cast<int>(limits.registersPerBlock);
    device.regsPerMultiprocessor = static_cast<int>(limits.registers);
    device.warpSize = static_cast<int>(limits.warpSize);
    device.sharedMemPerBlock = limits.sharedBytesPerBlock;
    device.sharedMemPerMultiprocessor = limits.sharedBytes;
    device.numSms = static_cast<int>(limits.count);
    device.sharedMemPerBlockOptin = limits.sharedBytesPerBlockOptIn;
    device.reservedSharedMemPerBlock = limits.reservedSharedBytesPerBlock;

    // The kernel is in a graph, so it has opted in to as much shared memory as it asks for.
    cudaOccFuncAttributes function;
    function.maxThreadsPerBlock = device.maxThreadsPerBlock;
    function.numRegs = static_cast<int>(*kernel.registers);
    function.sharedSizeBytes = *kernel.staticSharedBytes;
    function.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
    function.maxDynamicSharedSizeBytes = *kernel.dynamicSharedBytes;
    function.numBlockBarriers = 1;
    cudaOccDeviceState state;
    state.carveoutConfig = carveout;

    cudaOccResult result{};
    if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &function, &state, static_cast<int>(threads),
                                                *kernel.dynamicSharedBytes) != CUDA_OCC_SUCCESS)
        return std::nullopt;
    // Of limits that tie, the one that no change to the kernel would lift.
    const auto limitedBy = [&](unsigned factor) { return (result.limitingFactors & factor) != 0; };
    const auto limit = limitedBy(OCC_LIMIT_WARPS)           ? OccupancyLimit::Warps
                       : limitedBy(OCC_LIMIT_BLOCKS)        ? OccupancyLimit::Blocks
                       : limitedBy(OCC_LIMIT_REGISTERS)     ? OccupancyLimit::Registers
                       : limitedBy(OCC_LIMIT_SHARED_MEMORY) ? OccupancyLimit::SharedMemory
                                                            : OccupancyLimit::Blocks;
    const auto warps = result.activeBlocksPerMultiprocessor * ((threads + limits.warpSize - 1) / limits.warpSize);
    return Occupancy{result.activeBlocksPerMultiprocessor,
                     static_cast<double>(warps * limits.warpSize) / static_cast<double>(limits.threads), limit};
}

#else

std::optional<Occupancy> calculateOccupancy(const Graph& /*graph*/, NodeId /*node*/, int /*carveout*/)
{
    return std::nullopt;
}

#endif

} // namespace

std::string_view occupancyLimitName(OccupancyLimit limit)
{
    constexpr std::array names{"warps", "registers", "shared memory", "blocks"};
    return names.at(static_cast<std::size_t>(limit));
}

std::optional<Occupancy> occupancyOf(const Graph& graph, const Edits& edits, NodeId node)
{
    const auto carveout = effectiveValue(graph, edits, {node, Attribute::Carveout}).value_or(Value());
    return calculateOccupancy(graph, node, carveout.empty() ? defaultCarveout : static_cast<int>(carveout[0]));
}

std::vector<OccupancyStep> occupancyByCarveout(const Graph& graph, NodeId node)
{
    std::vector<OccupancyStep> steps;
    for (int carveout = 0; carveout <= 100; ++carveout) {
        const auto occupancy = calculateOccupancy(graph, node, carveout);
        if (occupancy && (steps.empty() || steps.back().occupancy != *occupancy))
            steps.push_back({carveout, *occupancy});
    }
    return steps;
}

std::string formatOccupancy(const Occupancy& occupancy)
{
    return fmt::format("{:.0f}%, {}, limited by {}", occupancy.share * 100,
                       counted(occupancy.blocksPerMultiprocessor, "block"), occupancyLimitName(occupancy.limit));
}

} // namespace graphtune
