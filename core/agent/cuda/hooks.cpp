#include "core/agent/cuda/hooks.h"

#include "core/agent/agent.h"
#include "core/agent/cuda/cuda_graph.h"
#include "core/agent/guard.h"
#include "core/agent/handle_map.h"
#include "core/agent/slots.h"

#include <algorithm>

namespace graphtune {
namespace {

using Execs = HandleMap<CUgraphExec, CudaGraph>;
using Word = std::uintptr_t;

/// Set when the program got hold of a function that we cannot follow. A variant could then go stale unnoticed.
std::atomic<bool> blind = false;

std::shared_ptr<CudaGraph> watched(CUgraphExec exec)
{
    return Agent::isForkedChild() ? nullptr : immortal<Execs>().find(exec);
}

std::vector<std::shared_ptr<CudaGraph>> allWatched()
{
    std::vector<std::shared_ptr<CudaGraph>> graphs;
    if (auto* agent = Agent::ifConnected())
        for (const auto& graph : agent->graphs())
            if (auto cudaGraph = std::dynamic_pointer_cast<CudaGraph>(graph))
                graphs.push_back(std::move(cudaGraph));
    return graphs;
}

void replaceWatched(CUgraphExec exec, std::shared_ptr<CudaGraph> graph)
{
    if (const auto previous = Agent::isForkedChild() ? nullptr : immortal<Execs>().exchange(exec, std::move(graph)))
        previous->retire();
}

CUresult watchIfMade(CUresult result, const CUgraphExec* exec, CUgraph source, std::uint64_t flags)
{
    if (result != CUDA_SUCCESS)
        return result;
    guarded([&] {
        replaceWatched(*exec, nullptr);
        auto* agent = Agent::active();
        if (!agent)
            return;
        const auto graph = CudaGraph::create(source, flags, agent->takesEdits());
        if (blind)
            graph->lock("The program uses a graph function of a newer driver than Graphtune knows.");
        replaceWatched(*exec, graph);
        agent->watch(graph);
    });
    return result;
}

// Each handler takes the driver's function, then that function's own arguments.

CUresult instantiateWithLog(CUresult (*real)(CUgraphExec*, CUgraph, CUgraphNode*, char*, size_t), CUgraphExec* exec,
                            CUgraph graph, CUgraphNode* errorNode, char* log, size_t logSize)
{
    return watchIfMade(real(exec, graph, errorNode, log, logSize), exec, graph, 0);
}

CUresult instantiateWithFlags(CUresult (*real)(CUgraphExec*, CUgraph, unsigned long long), CUgraphExec* exec,
                              CUgraph graph, unsigned long long flags)
{
    return watchIfMade(real(exec, graph, flags), exec, graph, flags);
}

CUresult instantiateWithParams(CUresult (*real)(CUgraphExec*, CUgraph, CUDA_GRAPH_INSTANTIATE_PARAMS*),
                               CUgraphExec* exec, CUgraph graph, CUDA_GRAPH_INSTANTIATE_PARAMS* parameters)
{
    return watchIfMade(real(exec, graph, parameters), exec, graph, parameters ? parameters->flags : 0);
}

template <bool PerThreadStream>
CUresult launch(CudaGraph::Launcher real, CUgraphExec exec, CUstream stream)
{
    const auto graph = watched(exec);
    if (!graph)
        return real(exec, stream);
    return graph->launch(real, exec, stream, PerThreadStream && !stream ? CU_STREAM_PER_THREAD : stream);
}

CUresult destroyExec(CUresult (*real)(CUgraphExec), CUgraphExec exec)
{
    guarded([&] { replaceWatched(exec, nullptr); });
    return real(exec);
}

/// Every function that changes an exec takes it first, and at most five more integers or pointers.
CUresult changeExec(CUresult (*real)(CUgraphExec, Word, Word, Word, Word, Word), CUgraphExec exec, Word a, Word b,
                    Word c, Word d, Word e)
{
    if (const auto graph = watched(exec))
        guarded([&] { graph->lock("The program changes this graph while it runs, which a variant cannot follow."); });
    return real(exec, a, b, c, d, e);
}

CUresult rememberIfConditional(CUresult result, const CUgraphNode* node, const CUgraphNodeParams* parameters)
{
    if (result == CUDA_SUCCESS && parameters->type == CU_GRAPH_NODE_TYPE_CONDITIONAL && !Agent::isForkedChild())
        guarded([&] { rememberConditional(*node, parameters->conditional); });
    return result;
}

/// The two versions differ only in the dependency arguments.
template <typename... Dependencies>
struct AddNode {
    static CUresult handle(CUresult (*real)(CUgraphNode*, CUgraph, Dependencies..., CUgraphNodeParams*),
                           CUgraphNode* node, CUgraph graph, Dependencies... dependencies,
                           CUgraphNodeParams* parameters)
    {
        return rememberIfConditional(real(node, graph, dependencies..., parameters), node, parameters);
    }
};

/// Runs `teardown`, which says whether it destroyed the context, while our thread keeps off the graphs in it.
void aroundTeardown(auto isAffected, auto teardown)
{
    std::vector<std::shared_ptr<CudaGraph>> graphs;
    std::vector<std::unique_lock<std::recursive_mutex>> suspensions;
    guarded([&] {
        graphs = allWatched();
        std::erase_if(graphs, [&](const auto& graph) { return !isAffected(graph->residence()); });
        for (const auto& graph : graphs)
            suspensions.push_back(graph->suspend());
    });
    if (teardown())
        for (const auto& graph : graphs)
            guarded([&] { graph->abandon(); });
}

CUresult destroyContext(CUresult (*real)(CUcontext), CUcontext context)
{
    auto result = CUDA_SUCCESS;
    aroundTeardown([&](const Residence& residence) { return residence.context == context; },
                   [&] { return (result = real(context)) == CUDA_SUCCESS; });
    return result;
}

template <bool Resets>
CUresult endPrimaryContext(CUresult (*real)(CUdevice), CUdevice device)
{
    auto result = CUDA_SUCCESS;
    bool anyAffected = false;
    aroundTeardown([&](const Residence& residence) { return residence.device == device && (anyAffected = true); },
                   [&] {
                       result = real(device);
                       unsigned flags = 0;
                       int active = 0;
                       // A release destroys the context only if it was the last one.
                       return result == CUDA_SUCCESS && anyAffected &&
                              (Resets || cuda().cuDevicePrimaryCtxGetState(device, &flags, &active) != CUDA_SUCCESS ||
                               active == 0);
                   });
    return result;
}

void* hookForLookUp(std::string_view name, int version, cuuint64_t flags, void* real, bool sameAsKnownVersion);

template <typename... Status>
CUresult getProcAddress(CUresult (*real)(const char*, void**, int, cuuint64_t, Status...), const char* name,
                        void** function, int version, cuuint64_t flags, Status... status)
{
    const auto result = real(name, function, version, flags, status...);
    if (result != CUDA_SUCCESS || !name || !function || !*function || !isHookedSymbol(name))
        return result;
    // A later release may give a known name another signature; it then also gives it another address.
    constexpr int newestKnownVersion = 13000;
    void* known = *function;
    if (version > newestKnownVersion)
        real(name, &known, newestKnownVersion, flags, Status()...);
    *function = hookForLookUp(name, version, flags, *function, known == *function);
    return result;
}

/// Gives each distinct driver function an entry point of its own, which calls `Handler` with that function.
template <auto Handler, std::size_t Capacity = 4>
struct Thunks;

template <typename Real, typename... Args, CUresult (*Handler)(Real, Args...), std::size_t Capacity>
struct Thunks<Handler, Capacity> {
    static inline std::array<std::atomic<void*>, Capacity> reals;

    template <std::size_t Slot>
    static CUresult enter(Args... args)
    {
        return Handler(reinterpret_cast<Real>(reals[Slot].load()), args...);
    }

    static void* wrap(void* real)
    {
        static constexpr auto entries = []<std::size_t... Slot>(std::index_sequence<Slot...>) {
            return std::array{&enter<Slot>...};
        }(std::make_index_sequence<Capacity>());
        if (std::ranges::count(entries, reinterpret_cast<Real>(real)) > 0)
            return real;
        if (const auto slot = claimSlot(reals, real))
            return reinterpret_cast<void*>(entries.at(*slot));
        blind = true;
        return real;
    }
};

struct Hook {
    std::string_view symbol; ///< As the driver exports it.
    std::string_view name;   ///< As cuGetProcAddress is asked for it, from `version` on.
    int version;
    void* (*wrap)(void* real);
};

constexpr std::string_view perThreadSuffix = "_ptsz";
using Edges = const CUgraphNode*;

// Later versions of a name, and per-thread forms, come after the others.
constexpr auto hooks = std::to_array<Hook>({
    {"cuGetProcAddress", "cuGetProcAddress", 0, Thunks<&getProcAddress<>>::wrap},
    {"cuGetProcAddress_v2", "cuGetProcAddress", 12000, Thunks<&getProcAddress<CUdriverProcAddressQueryResult*>>::wrap},
    {"cuGraphInstantiate", "cuGraphInstantiate", 0, Thunks<instantiateWithLog>::wrap},
    {"cuGraphInstantiate_v2", "cuGraphInstantiate", 11000, Thunks<instantiateWithLog>::wrap},
    {"cuGraphInstantiateWithFlags", "cuGraphInstantiateWithFlags", 0, Thunks<instantiateWithFlags>::wrap},
    {"cuGraphInstantiateWithParams", "cuGraphInstantiateWithParams", 0, Thunks<instantiateWithParams>::wrap},
    {"cuGraphInstantiateWithParams_ptsz", "cuGraphInstantiateWithParams", 0, Thunks<instantiateWithParams>::wrap},
    {"cuGraphLaunch", "cuGraphLaunch", 0, Thunks<&launch<false>>::wrap},
    {"cuGraphLaunch_ptsz", "cuGraphLaunch", 0, Thunks<&launch<true>>::wrap},
    {"cuGraphExecDestroy", "cuGraphExecDestroy", 0, Thunks<destroyExec>::wrap},
    {"cuGraphAddNode", "cuGraphAddNode", 0, Thunks<&AddNode<Edges, size_t>::handle>::wrap},
    {"cuGraphAddNode_v2", "cuGraphAddNode", 12030,
     Thunks<&AddNode<Edges, const CUgraphEdgeData*, size_t>::handle>::wrap},
    {"cuCtxDestroy", "cuCtxDestroy", 0, Thunks<destroyContext>::wrap},
    {"cuCtxDestroy_v2", "cuCtxDestroy", 4000, Thunks<destroyContext>::wrap},
    {"cuDevicePrimaryCtxReset", "cuDevicePrimaryCtxReset", 0, Thunks<&endPrimaryContext<true>>::wrap},
    {"cuDevicePrimaryCtxReset_v2", "cuDevicePrimaryCtxReset", 11000, Thunks<&endPrimaryContext<true>>::wrap},
    {"cuDevicePrimaryCtxRelease", "cuDevicePrimaryCtxRelease", 0, Thunks<&endPrimaryContext<false>>::wrap},
    {"cuDevicePrimaryCtxRelease_v2", "cuDevicePrimaryCtxRelease", 11000, Thunks<&endPrimaryContext<false>>::wrap},
});

/// By pattern, so that setters of later releases are covered too.
bool changesExec(std::string_view name)
{
    return name.starts_with("cuGraphNodeSetEnabled") || name.starts_with("cuGraphExecUpdate") ||
           (name.starts_with("cuGraphExec") && name.contains("Set"));
}

void* wrapChange(void* real)
{
    constexpr std::size_t capacity = 64;
    return Thunks<changeExec, capacity>::wrap(real);
}

void* hookForLookUp(std::string_view name, int version, cuuint64_t flags, void* real, bool sameAsKnownVersion)
{
    if (changesExec(name))
        return wrapChange(real);
    const bool perThread = (flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM) != 0;
    const Hook* chosen = nullptr;
    for (const auto& hook : hooks)
        if (hook.name == name && hook.version <= version && (perThread || !hook.symbol.ends_with(perThreadSuffix)))
            chosen = &hook;
    if (chosen && !sameAsKnownVersion)
        blind = true;
    return chosen && sameAsKnownVersion ? chosen->wrap(real) : real;
}

} // namespace

bool isHookedSymbol(std::string_view symbol)
{
    return symbol.starts_with("cu") && (changesExec(symbol) || std::ranges::count(hooks, symbol, &Hook::symbol) > 0);
}

void* hookForSymbol(std::string_view symbol, void* real)
{
    if (changesExec(symbol))
        return wrapChange(real);
    const auto* hook = std::ranges::find(hooks, symbol, &Hook::symbol);
    return hook == hooks.end() ? real : hook->wrap(real);
}

} // namespace graphtune
