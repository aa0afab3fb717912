#include "core/agent/cuda/variant_builder.h"

#include "core/agent/guard.h"
#include "core/analysis/update_rules.h"
#include "core/base/text.h"
#include "core/drivers/cuda_attributes.h"

#include <algorithm>
#include <cstring>

namespace graphtune {
namespace {

/// Lines that a window keeps in L2 outlast a launch, so its arms alternate in blocks.
constexpr std::uint64_t windowBlockLength = 16;

/// The context's share of L2 for persisting lines, raised for as long as any variant needs it.
class CacheSetAside {
public:
    explicit CacheSetAside(std::shared_ptr<const Residence> residence) : m_residence(std::move(residence))
    {
        cuda().check(cuda().cuCtxGetLimit(&m_programs, CU_LIMIT_PERSISTING_L2_CACHE_SIZE), "read the L2 set-aside");
        m_current = m_programs;
    }
    CacheSetAside(const CacheSetAside&) = delete;
    CacheSetAside& operator=(const CacheSetAside&) = delete;

    ~CacheSetAside()
    {
        if (!m_residence->alive)
            return;
        const DriverScope scope(m_residence->context);
        cuda().cuCtxResetPersistingL2Cache();
        // A limit that the program has set since is its own.
        std::size_t now = 0;
        if (cuda().cuCtxGetLimit(&now, CU_LIMIT_PERSISTING_L2_CACHE_SIZE) == CUDA_SUCCESS && now == m_current &&
            now != m_programs)
            cuda().cuCtxSetLimit(CU_LIMIT_PERSISTING_L2_CACHE_SIZE, m_programs);
    }

    /// Only the agent's thread calls this.
    static std::shared_ptr<CacheSetAside> reserve(const std::shared_ptr<const Residence>& residence, std::size_t bytes)
    {
        auto& shared = immortal<std::map<CUcontext, std::weak_ptr<CacheSetAside>>>()[residence->context];
        auto setAside = shared.lock();
        if (!setAside)
            shared = setAside = std::make_shared<CacheSetAside>(residence);
        bytes = std::min<std::size_t>(
            bytes, cuda().deviceAttribute(residence->device, CU_DEVICE_ATTRIBUTE_MAX_PERSISTING_L2_CACHE_SIZE));
        if (bytes > setAside->m_current) {
            cuda().check(cuda().cuCtxSetLimit(CU_LIMIT_PERSISTING_L2_CACHE_SIZE, bytes), "set L2 cache aside");
            cuda().cuCtxGetLimit(&setAside->m_current, CU_LIMIT_PERSISTING_L2_CACHE_SIZE);
        }
        return setAside;
    }

private:
    std::shared_ptr<const Residence> m_residence;
    std::size_t m_programs = 0;
    std::size_t m_current = 0;
};

/// A kernel's arguments come one by one, or packed in a buffer.
const void* argumentAt(const CUDA_KERNEL_NODE_PARAMS& launch, std::size_t index, std::size_t offset)
{
    if (launch.kernelParams)
        return launch.kernelParams[index];
    for (void** entry = launch.extra; entry && *entry != CU_LAUNCH_PARAM_END; entry += 2)
        if (*entry == CU_LAUNCH_PARAM_BUFFER_POINTER)
            return static_cast<const char*>(entry[1]) + offset;
    return nullptr;
}

CUdeviceptr windowBase(const Graph& graph, NodeId id, CUgraphNode node, const AccessWindow& window)
{
    const auto launch = kernelParameters(node);
    std::size_t offset = 0;
    std::size_t size = 0;
    const auto known = cuda().cuFuncGetParamInfo(launch.func, window.parameter, &offset, &size);
    if (known == CUDA_ERROR_NOT_SUPPORTED)
        throw Error("An access window needs a driver for CUDA 12.4 or later, which can describe parameters.");
    if (known != CUDA_SUCCESS)
        throw Error("The kernel of {} has no parameter {}.", mention(graph, id), window.parameter);
    CUdeviceptr pointer = 0;
    CUdeviceptr start = 0;
    std::size_t length = 0;
    if (const auto* argument = argumentAt(launch, window.parameter, offset); argument && size == sizeof pointer)
        std::memcpy(&pointer, argument, sizeof pointer);
    if (pointer == 0 || cuda().cuMemGetAddressRange(&start, &length, pointer) != CUDA_SUCCESS)
        throw Error("Parameter {} of {} does not point to device memory.", window.parameter, mention(graph, id));
    if (const auto room = static_cast<std::int64_t>(start + length - pointer);
        window.offset > room || window.bytes > room - window.offset)
        throw Error("The window runs past its buffer: parameter {} of {} has {} bytes after it.", window.parameter,
                    mention(graph, id), room);
    return pointer;
}

void requireFreeMemory(const Graph& graph)
{
    // A margin, not a measurement: the driver does not say what an exec needs.
    constexpr std::size_t reserve = 64 << 20;
    constexpr std::size_t perNode = 16 << 10;
    std::size_t free = 0;
    std::size_t total = 0;
    cuda().check(cuda().cuMemGetInfo(&free, &total), "report free memory");
    if (const auto needed = reserve + perNode * graph.nodes.size(); free < needed)
        throw Error("The device has only {} free. A variant is made only with {} to spare, so that the program does "
                    "not run out.",
                    formatBytes(free), formatBytes(needed));
}

void applyEdits(const Graph& graph, const Edits& edits, int streamPriority, CudaVariant& variant)
{
    const auto& nodes = variant.source.nodes;
    // The flag would wake the priorities that were captured with the graph and have done nothing so far.
    if (variantFlags(graph, edits) != variantFlags(graph, {}))
        for (NodeId id = 0; id < nodes.size(); ++id)
            if (graph.nodes[id].kind == NodeKind::Kernel)
                writeAttribute(cuda(), nodes[id], Attribute::Priority, {streamPriority});
    std::map<CUdeviceptr, std::int64_t> windows;
    for (const auto& [key, value] : edits) {
        CUdeviceptr base = 0;
        if (key.attribute == Attribute::AccessWindow) {
            variant.blockLength = windowBlockLength;
            if (!value.empty()) {
                const auto window = AccessWindow::from(value);
                base = windowBase(graph, key.node, nodes.at(key.node), window);
                auto& bytes = windows[base + window.offset];
                bytes = std::max(bytes, window.bytes);
            }
        }
        writeAttribute(cuda(), nodes.at(key.node), key.attribute, value, base);
    }
    std::size_t windowBytes = 0;
    for (const auto& [start, bytes] : windows)
        windowBytes += bytes;
    if (windowBytes > 0)
        variant.cacheSetAside = CacheSetAside::reserve(variant.source.root.get_deleter().residence, windowBytes);
}

Owned<CUgraphExec> instantiate(const GraphClone& source, std::uint64_t flags)
{
    CUgraphExec exec = nullptr;
    cuda().check(cuda().cuGraphInstantiateWithFlags(&exec, source.root.get(), flags), "instantiate the variant");
    return {exec, source.root.get_deleter()};
}

} // namespace

GraphClone::GraphClone(const Graph& graph, CUgraph source, std::span<const CUgraphNode> sourceNodes,
                       const DriverDeleter& deleter)
{
    CUgraph clone = nullptr;
    cuda().check(cuda().cuGraphClone(&clone, source), "clone the graph");
    root = {clone, deleter};
    nodes.resize(sourceNodes.size());
    for (NodeId id = 0; id < nodes.size();) {
        // The nodes of one body are next to each other, and come after the node that holds them.
        const auto parent = graph.nodes[id].parent;
        CUgraph body = clone;
        if (parent)
            cuda().check(cuda().cuGraphChildGraphNodeGetGraph(nodes[*parent], &body), "read a child graph");
        // cuGraphNodeFindInClone is not documented for the nodes of child graphs; there the listed order stands in.
        const auto listed = parent ? nodesOf(body) : std::vector<CUgraphNode>();
        for (std::size_t position = 0; id < nodes.size() && graph.nodes[id].parent == parent; ++id, ++position) {
            const auto found = cuda().cuGraphNodeFindInClone(&nodes[id], sourceNodes[id], body);
            if (found == CUDA_SUCCESS)
                continue;
            if (position >= listed.size() ||
                (graph.nodes[id].kind == NodeKind::Kernel &&
                 kernelParameters(listed[position]).func != kernelParameters(sourceNodes[id]).func))
                cuda().check(found, "find a node in the clone");
            nodes[id] = listed[position];
        }
    }
}

std::shared_ptr<CudaVariant> buildVariant(const Graph& graph, const GraphClone& original, const CudaVariant* running,
                                          const ApplyCommand& command, int streamPriority, Outcome& outcome)
{
    requireFreeMemory(graph);
    auto variant = std::make_shared<CudaVariant>(
        GraphClone(graph, original.root.get(), original.nodes, original.root.get_deleter()));
    applyEdits(graph, command.edits, streamPriority, *variant);

    // The update goes to a spare twin of what runs now, because a failed update may leave an exec half changed.
    const auto runningEdits = running ? running->edits : Edits();
    variant->exec = instantiate(running ? running->source : original, variantFlags(graph, runningEdits));
    CUgraphExecUpdateResultInfo info{};
    const auto status = cuda().cuGraphExecUpdate(variant->exec.get(), variant->source.root.get(), &info);
    auto& result = outcome.result.emplace(UpdateResult{static_cast<int>(info.result), std::nullopt});
    if (status != CUDA_SUCCESS && status != CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE) {
        result.code = result.code == cuda_update::success ? cuda_update::error : result.code;
        outcome.resultNote = fmt::format("The call returned {}.", cuda().errorName(status));
    }
    const auto& nodes = variant->source.nodes;
    if (const auto blamed = std::ranges::find(nodes, info.errorNode); result.code != 0 && blamed != nodes.end())
        result.errorNode = blamed - nodes.begin();

    chooseRoute(outcome, graph, runningEdits, command.edits, command.calibration);
    if (outcome.route == Route::InstantiatedAfresh) {
        variant->exec.reset();
        variant->exec = instantiate(variant->source, variantFlags(graph, command.edits));
    }
    return variant;
}

} // namespace graphtune
