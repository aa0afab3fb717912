// Instantiating, updating and launching.

#include "resources/demo/pipeline.h"
#include "tests/standin/model.h"

#include <algorithm>
#include <cstring>
#include <random>

using namespace standin;

namespace {

constexpr auto carveout = CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT;

bool usesNodePriority(const CUgraphExec_st& exec)
{
    return (exec.flags & CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY) != 0;
}

/// For each node of `fresh`, its place in `old`. Exit nodes pair in order, and then each pair's dependencies.
CUgraphExecUpdateResultInfo pairNodes(const CUgraph_st& old, const CUgraph_st& fresh, std::map<size_t, size_t>& places)
{
    const auto exits = [](const CUgraph_st& graph) {
        std::set<size_t> found;
        for (size_t at = 0; at < graph.nodes.size(); ++at) {
            found.insert(at);
            for (const auto& dependency : graph.nodes[at]->dependencies)
                found.erase(dependency.node);
        }
        return std::vector(found.begin(), found.end());
    };
    const auto changed = [&](size_t at) {
        return CUgraphExecUpdateResultInfo{CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED, fresh.nodes[at].get(), nullptr};
    };
    if (old.nodes.size() != fresh.nodes.size())
        return {CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED, nullptr, nullptr};
    const auto oldExits = exits(old);
    const auto newExits = exits(fresh);
    if (newExits.size() > oldExits.size())
        return changed(newExits.back());
    std::vector<std::array<size_t, 3>> pending; // The old node, the new one, and the new one that led to it.
    pending.reserve(newExits.size());
    for (size_t at = 0; at < newExits.size(); ++at)
        pending.push_back({oldExits[at], newExits[at], newExits[at]});
    for (std::set<size_t> taken; !pending.empty();) {
        const auto [before, after, target] = pending.back();
        pending.pop_back();
        if (places.contains(after) && places[after] == before)
            continue;
        if (!places.emplace(after, before).second || !taken.insert(before).second)
            return changed(target);
        const auto& olds = old.nodes[before]->dependencies;
        const auto& news = fresh.nodes[after]->dependencies;
        if (olds.size() != news.size())
            return changed(after);
        for (size_t at = 0; at < news.size(); ++at)
            pending.push_back({olds[at].node, news[at].node, after});
    }
    return {};
}

bool keepsParameters(const CUgraphNode_st& before, const CUgraphNode_st& after)
{
    const auto types = [](const CUDA_MEMCPY3D& copy) { return std::pair(copy.srcMemoryType, copy.dstMemoryType); };
    const auto extent = [](const auto& fill) {
        return std::tuple(fill.width, fill.height, fill.pitch, fill.elementSize);
    };
    if (before.type == CU_GRAPH_NODE_TYPE_MEMCPY)
        return types(before.parameters.memcpy.copyParams) == types(after.parameters.memcpy.copyParams);
    return before.type != CU_GRAPH_NODE_TYPE_MEMSET ||
           std::max(before.parameters.memset.height, after.parameters.memset.height) == 1 ||
           extent(before.parameters.memset) == extent(after.parameters.memset);
}

CUgraphExecUpdateResultInfo compare(const CUgraph_st& old, const CUgraph_st& fresh, bool priorities)
{
    std::map<size_t, size_t> places;
    if (const auto pairing = pairNodes(old, fresh, places); pairing.result != CU_GRAPH_EXEC_UPDATE_SUCCESS)
        return pairing;
    for (const auto& [at, place] : places) {
        const auto& before = *old.nodes[place];
        auto* after = fresh.nodes[at].get();
        const auto differs = [&](CUlaunchAttributeID id) {
            return before.attribute(id).priority != after->attribute(id).priority;
        };
        if (before.type != after->type)
            return {CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED, after, nullptr};
        if (!keepsParameters(before, *after))
            return {CU_GRAPH_EXEC_UPDATE_ERROR_PARAMETERS_CHANGED, after, nullptr};
        if (differs(CU_LAUNCH_ATTRIBUTE_COOPERATIVE) || (priorities && differs(CU_LAUNCH_ATTRIBUTE_PRIORITY)))
            return {CU_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED, after, nullptr};
        for (std::size_t body = 0; body < before.bodies.size(); ++body)
            if (const auto inner = compare(*before.bodies[body], *after->bodies.at(body), priorities);
                inner.result != CU_GRAPH_EXEC_UPDATE_SUCCESS)
                return inner;
    }
    return {};
}

/// Parameters are carried. Of the attributes, the cluster shape is known not to be; for the others nothing is
/// documented, so the carveout goes one way or the other as the test asks.
void carryOver(CUgraph_st& old, const CUgraph_st& fresh)
{
    std::map<size_t, size_t> places;
    pairNodes(old, fresh, places);
    for (const auto& [at, place] : places) {
        auto& node = *old.nodes[place];
        auto& source = *fresh.nodes[at];
        node.parameters = source.parameters;
        if (node.type == CU_GRAPH_NODE_TYPE_KERNEL)
            setArguments(node, source.argumentPointers.data());
        if (source.attributes.contains(carveout) && !fails("carveout-update"))
            node.attributes[carveout] = source.attribute(carveout);
        for (std::size_t body = 0; body < node.bodies.size(); ++body)
            carryOver(*node.bodies[body], *source.bodies[body]);
    }
}

void runKernel(const CUgraphNode_st& node, double start = 0, double microseconds = 1)
{
    const auto& launch = node.parameters.kernel;
    std::vector<std::uint32_t*> buffers;
    buffers.reserve(node.arguments.size());
    for (const auto argument : node.arguments)
        buffers.push_back(reinterpret_cast<std::uint32_t*>(argument));
    if (launch.func->name == "take_turn")
        for (unsigned block = 0; block < launch.gridDimX; ++block)
            buffers[0][node.arguments[1]] += buffers[0][0]++;
    else if (launch.func->name.contains("advance"))
        *buffers[0] = *buffers[0] * 3 + static_cast<std::uint32_t>(node.arguments[1]);
    else
        graphtune::demo::runOnHost(launch.func->name, buffers);
    if (driver().kernelObserver)
        driver().kernelObserver({node, driver().launches + 1, static_cast<std::uint64_t>(1000 * (1 + start)),
                                 static_cast<std::uint64_t>(1000 * (1 + start + microseconds))});
}

/// Runs the nodes one by one, the most urgent ready one first. Returns made-up microseconds: a kernel is quicker
/// when it is more urgent than the stream, or has a carveout of 50 or more.
double run(const CUgraph_st& graph, const CUgraphExec_st& exec, int streamPriority, std::string& trace, double time = 0)
{
    const auto priorityOf = [&](const CUgraphNode_st& node) {
        return usesNodePriority(exec) ? node.attribute(CU_LAUNCH_ATTRIBUTE_PRIORITY).priority : streamPriority;
    };
    std::vector<bool> done(graph.nodes.size());
    const auto turnOf = [&](const CUgraphNode_st& node) {
        return std::pair(
            priorityOf(node),
            node.dependencies.empty() ? 0 : std::ranges::min(node.dependencies, {}, &Dependency::sequence).sequence);
    };
    for (std::size_t step = 0; step < done.size(); ++step) {
        std::size_t next = done.size();
        for (std::size_t at = 0; at < done.size(); ++at) {
            const auto& node = *graph.nodes[at];
            if (!done[at] &&
                std::ranges::all_of(node.dependencies, [&](const auto& source) { return done[source.node]; }) &&
                (next == done.size() || turnOf(node) < turnOf(*graph.nodes[next])))
                next = at;
        }
        done[next] = true;
        const auto& node = *graph.nodes[next];
        if (!node.enabled)
            continue;
        if (const auto& fill = node.parameters.memset; node.type == CU_GRAPH_NODE_TYPE_MEMSET)
            std::memset(reinterpret_cast<void*>(fill.dst), static_cast<int>(fill.value), fill.elementSize * fill.width);
        if (node.type == CU_GRAPH_NODE_TYPE_GRAPH)
            time = run(*node.bodies[0], exec, streamPriority, trace, time);
        if (node.type != CU_GRAPH_NODE_TYPE_KERNEL)
            continue;
        const auto share = node.attribute(carveout).sharedMemCarveout;
        static const double usual = std::getenv("STANDIN_SLOW") ? 1500 : 1000;
        const double duration = usual * (priorityOf(node) < streamPriority ? 0.5 : 1) * (share >= 50 ? 0.5 : 1);
        runKernel(node, time, duration);
        time += duration;
        if (!isLogging())
            continue;
        trace += " " + node.parameters.kernel.func->name + ":p" + std::to_string(priorityOf(node)) + ",c" +
                 std::to_string(share) + ",k" +
                 std::to_string(node.attribute(CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION).clusterDim.x) + ",w" +
                 std::to_string(node.attribute(CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW).accessPolicyWindow.num_bytes);
    }
    return time;
}

CUresult launch(CUgraphExec exec, CUstream stream)
{
    if (stream->capturing)
        return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    if (exec->number > 1 && fails("later-launches"))
        return CUDA_ERROR_OUT_OF_MEMORY;
    LOCKED;
    if (driver().launchObserver)
        driver().launchObserver(driver().launches + 1);
    std::string kernels;
    const double time = run(*exec->graph, *exec, stream->priority, kernels);

    static std::mt19937 noise(1);
    auto& timeline = stream->timeline;
    timeline.join(exec->lastLaunch);
    timeline.join(driver().awaited, false);
    const auto [lastStream, lastNumber] = driver().lastLaunch;
    std::string trace = timeline.latestByStream[lastStream] < lastNumber ? "unordered launch" : "launch";
    trace += " exec" + std::to_string(exec->number) + " flags" + std::to_string(exec->flags);
    timeline.microseconds += time * std::uniform_real_distribution(0.99, 1.01)(noise);
    driver().lastLaunch = {stream, timeline.latestByStream[stream] = ++driver().launches};
    exec->lastLaunch = timeline;
    log(trace + kernels);
    return CUDA_SUCCESS;
}

CUresult instantiate(CUgraphExec* exec, CUgraph graph, std::uint64_t flags)
{
    LOCKED;
    noteUnsafeCall("cuGraphInstantiate");
    if (driver().execs > 0 && fails("later-instantiations"))
        return CUDA_ERROR_OUT_OF_MEMORY;
    *exec = new CUgraphExec_st{++driver().execs, flags, graph->copy(), {}};
    log("instantiate exec" + std::to_string((*exec)->number));
    return CUDA_SUCCESS;
}

} // namespace

extern "C" {

CUresult cuGraphInstantiateWithFlags(CUgraphExec* exec, CUgraph graph, unsigned long long flags)
{
    MAY_FAIL_IF(graph->isClone);
    return (flags & CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD) != 0 ? CUDA_ERROR_INVALID_VALUE
                                                             : instantiate(exec, graph, flags);
}

CUresult cuGraphInstantiateWithParams(CUgraphExec* exec, CUgraph graph, CUDA_GRAPH_INSTANTIATE_PARAMS* parameters)
{
    return instantiate(exec, graph, parameters->flags);
}

CUresult cuGraphInstantiateWithParams_ptsz(CUgraphExec* exec, CUgraph graph, CUDA_GRAPH_INSTANTIATE_PARAMS* parameters)
{
    return instantiate(exec, graph, parameters->flags);
}

CUresult cuGraphInstantiate_v2(CUgraphExec* exec, CUgraph graph, CUgraphNode*, char*, size_t)
{
    return instantiate(exec, graph, 0);
}
CUresult cuGraphLaunch(CUgraphExec exec, CUstream stream)
{
    MAY_FAIL_IF(exec->graph->isClone);
    return launch(exec, resolve(stream));
}
CUresult cuGraphLaunch_ptsz(CUgraphExec exec, CUstream stream)
{
    MAY_FAIL_IF(exec->graph->isClone);
    return launch(exec, resolve(stream, true));
}

CUresult cuGraphExecDestroy(CUgraphExec exec)
{
    MAY_FAIL_IF(exec->graph->isClone);
    LOCKED;
    log("destroy exec" + std::to_string(exec->number));
    delete exec;
    return CUDA_SUCCESS;
}

CUresult cuGraphExecUpdate(CUgraphExec exec, CUgraph graph, CUgraphExecUpdateResultInfo* info)
{
    MAY_FAIL_IF(exec->graph->isClone);
    LOCKED;
    log("update exec" + std::to_string(exec->number));
    *info = compare(*exec->graph, *graph, usesNodePriority(*exec));
    if (info->result != CU_GRAPH_EXEC_UPDATE_SUCCESS)
        return CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE;
    carryOver(*exec->graph, *graph);
    return CUDA_SUCCESS;
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec exec, CUgraphNode source, const CUDA_KERNEL_NODE_PARAMS* parameters)
{
    MAY_FAIL_IF(exec->graph->isClone);
    LOCKED;
    CUgraphNode node = nullptr;
    const auto status = cuGraphNodeFindInClone(&node, source, exec->graph.get());
    if (status == CUDA_SUCCESS)
        setLaunch(*node, *parameters);
    return status;
}

CUresult cuGraphNodeSetEnabled(CUgraphExec exec, CUgraphNode source, unsigned enabled)
{
    MAY_FAIL_IF(exec->graph->isClone);
    LOCKED;
    CUgraphNode node = nullptr;
    const auto status = cuGraphNodeFindInClone(&node, source, exec->graph.get());
    if (status == CUDA_SUCCESS)
        node->enabled = enabled != 0;
    return status;
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** arguments, void**)
{
    LOCKED;
    CUgraphNode_st node;
    node.parameters.kernel.func = function;
    node.parameters.kernel.gridDimX = config->gridDimX;
    setArguments(node, arguments);
    for (const auto& attribute : std::span(config->attrs, config->numAttrs))
        node.attributes[attribute.id] = attribute.value;
    runKernel(node);
    return CUDA_SUCCESS;
}

} // extern "C"
