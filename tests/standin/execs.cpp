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

CUgraphExecUpdateResultInfo compare(const CUgraph_st& old, const CUgraph_st& fresh, bool priorities)
{
    if (old.nodes.size() != fresh.nodes.size())
        return {CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED, nullptr, nullptr};
    for (std::size_t at = 0; at < old.nodes.size(); ++at) {
        const auto& before = *old.nodes[at];
        auto* after = fresh.nodes[at].get();
        const auto differs = [&](CUlaunchAttributeID id) {
            return before.attribute(id).priority != after->attribute(id).priority;
        };
        if (!std::ranges::equal(before.dependencies, after->dependencies, {}, &Dependency::node, &Dependency::node))
            return {CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED, after, nullptr};
        if (before.type != after->type)
            return {CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED, after, nullptr};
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
    for (std::size_t at = 0; at < old.nodes.size(); ++at) {
        auto& node = *old.nodes[at];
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

void runKernel(const CUgraphNode_st& node)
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
        driver().kernelObserver(node.attributes);
}

/// Runs the nodes one by one, the most urgent ready one first. Returns made-up microseconds: a kernel is quicker
/// when it is more urgent than the stream, or has a carveout of 50 or more.
double run(const CUgraph_st& graph, const CUgraphExec_st& exec, int streamPriority, std::string& trace)
{
    const auto priorityOf = [&](const CUgraphNode_st& node) {
        return usesNodePriority(exec) ? node.attribute(CU_LAUNCH_ATTRIBUTE_PRIORITY).priority : streamPriority;
    };
    std::vector<bool> done(graph.nodes.size());
    double time = 0;
    for (std::size_t step = 0; step < done.size(); ++step) {
        std::size_t next = done.size();
        for (std::size_t at = 0; at < done.size(); ++at) {
            const auto& node = *graph.nodes[at];
            if (!done[at] &&
                std::ranges::all_of(node.dependencies, [&](const auto& source) { return done[source.node]; }) &&
                (next == done.size() || priorityOf(node) < priorityOf(*graph.nodes[next])))
                next = at;
        }
        done[next] = true;
        const auto& node = *graph.nodes[next];
        if (const auto& fill = node.parameters.memset; node.type == CU_GRAPH_NODE_TYPE_MEMSET)
            std::memset(reinterpret_cast<void*>(fill.dst), static_cast<int>(fill.value), fill.elementSize * fill.width);
        if (node.type == CU_GRAPH_NODE_TYPE_GRAPH)
            time += run(*node.bodies[0], exec, streamPriority, trace);
        if (node.type != CU_GRAPH_NODE_TYPE_KERNEL)
            continue;
        runKernel(node);
        const auto share = node.attribute(carveout).sharedMemCarveout;
        time += 1000 * (priorityOf(node) < streamPriority ? 0.5 : 1) * (share >= 50 ? 0.5 : 1);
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
    std::string kernels;
    const double time = run(*exec->graph, *exec, stream->priority, kernels);

    LOCKED;
    static std::mt19937 noise(1);
    auto& timeline = stream->timeline;
    timeline.join(exec->lastLaunch);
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
    return launch(exec, resolve(stream));
}
CUresult cuGraphLaunch_ptsz(CUgraphExec exec, CUstream stream)
{
    return launch(exec, resolve(stream, true));
}

CUresult cuGraphExecDestroy(CUgraphExec exec)
{
    LOCKED;
    log("destroy exec" + std::to_string(exec->number));
    delete exec;
    return CUDA_SUCCESS;
}

CUresult cuGraphExecUpdate(CUgraphExec exec, CUgraph graph, CUgraphExecUpdateResultInfo* info)
{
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
    LOCKED;
    CUgraphNode node = nullptr;
    const auto status = cuGraphNodeFindInClone(&node, source, exec->graph.get());
    if (status == CUDA_SUCCESS)
        setArguments(*node, parameters->kernelParams);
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
