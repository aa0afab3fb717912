// Plain driver-API code, for the stand-in and for a real GPU alike.
#pragma once

#include <cuda.h>

#include <array>
#include <stdexcept>
#include <string>
#include <vector>

inline void must(CUresult result, int line)
{
    if (result != CUDA_SUCCESS)
        throw std::runtime_error("CUDA error " + std::to_string(result) + " at line " + std::to_string(line));
}
#define MUST(call) must(call, __LINE__)

template <typename T>
T made(auto create, auto... arguments)
{
    T value{};
    MUST(create(&value, arguments...));
    return value;
}

/// A context, and a kernel whose result depends on how often, and with which arguments, it has run.
struct CudaFixture {
    using Graph = CUgraph;
    using Node = CUgraphNode;
    using Exec = CUgraphExec;
    using Stream = CUstream;

    static constexpr std::size_t stateBytes = 1 << 20;

    /// test::advance(unsigned* state, unsigned step): one thread sets *state = *state * 3 + step.
    static constexpr const char* ptx = R"(
.version 6.0
.target sm_50
.address_size 64
.visible .entry _ZN4test7advanceEPjj(.param .u64 state, .param .u32 step)
{
    .reg .pred %p;
    .reg .b32 %a, %b;
    .reg .b64 %address;
    mov.u32 %a, %tid.x;
    mov.u32 %b, %ctaid.x;
    or.b32 %a, %a, %b;
    setp.ne.u32 %p, %a, 0;
    @%p ret;
    ld.param.u64 %address, [state];
    ld.param.u32 %b, [step];
    cvta.to.global.u64 %address, %address;
    ld.global.u32 %a, [%address];
    mad.lo.u32 %a, %a, 3, %b;
    st.global.u32 [%address], %a;
    ret;
})";

    CudaFixture()
    {
        MUST(cuInit(0));
        context = made<CUcontext>(cuDevicePrimaryCtxRetain, 0);
        MUST(cuCtxSetCurrent(context));
        kernel = made<CUfunction>(cuModuleGetFunction, made<CUmodule>(cuModuleLoadData, ptx), "_ZN4test7advanceEPjj");
        stream = made<CUstream>(cuStreamCreate, CU_STREAM_NON_BLOCKING);
        state = made<CUdeviceptr>(cuMemAlloc, stateBytes);
        MUST(cuMemsetD32Async(state, 0, 4, stream));
        MUST(cuStreamSynchronize(stream));
    }

    /// Valid until the next call.
    CUDA_KERNEL_NODE_PARAMS launchWith(unsigned newStep, unsigned word = 0)
    {
        step = newStep;
        target = state + word * sizeof(unsigned);
        arguments = {&target, &step};
        return {kernel, blocks, 1, 1, 32, 1, 1, sharedBytes, arguments.data(), nullptr, nullptr, nullptr};
    }

    CUgraphNode addKernel(CUgraph graph, unsigned newStep, const std::vector<CUgraphNode>& after = {},
                          unsigned word = 0)
    {
        const auto launch = launchWith(newStep, word);
        return made<CUgraphNode>(cuGraphAddKernelNode, graph, after.data(), after.size(), &launch);
    }

    static CUgraphNode add(CUgraph graph, CUgraphNodeParams& parameters, CUgraphNode after = nullptr,
                           CUgraphEdgeData data = {})
    {
        return made<CUgraphNode>(cuGraphAddNode, graph, after ? &after : nullptr, after ? &data : nullptr,
                                 after ? 1 : 0, &parameters);
    }

    static CUgraphNodeParams ofType(CUgraphNodeType type)
    {
        CUgraphNodeParams parameters{};
        parameters.type = type;
        return parameters;
    }

    static CUgraphNodeParams allocation()
    {
        auto parameters = ofType(CU_GRAPH_NODE_TYPE_MEM_ALLOC);
        parameters.alloc.poolProps.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
        parameters.alloc.poolProps.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
        parameters.alloc.bytesize = 2048;
        return parameters;
    }

    /// For the attributes that are one number.
    static void set(CUgraphNode node, CUlaunchAttributeID id, int number)
    {
        CUlaunchAttributeValue value{};
        value.priority = number;
        MUST(cuGraphKernelNodeSetAttribute(node, id, &value));
    }

    static CUgraph newGraph() { return made<CUgraph>(cuGraphCreate, 0); }

    static CUgraphExec instantiate(CUgraph graph, unsigned long long flags = 0)
    {
        return made<CUgraphExec>(cuGraphInstantiateWithFlags, graph, flags);
    }

    static bool update(CUgraphExec exec, CUgraph graph)
    {
        CUgraphExecUpdateResultInfo info{};
        return cuGraphExecUpdate(exec, graph, &info) == CUDA_SUCCESS;
    }

    void setStep(CUgraphNode node, unsigned newStep, unsigned word)
    {
        const auto launch = launchWith(newStep, word);
        MUST(cuGraphKernelNodeSetParams(node, &launch));
    }

    void setStep(CUgraphExec exec, CUgraphNode node, unsigned newStep, unsigned word)
    {
        const auto launch = launchWith(newStep, word);
        MUST(cuGraphExecKernelNodeSetParams(exec, node, &launch));
    }

    void useOnThisThread() const { MUST(cuCtxSetCurrent(context)); }
    static CUstream newStream() { return made<CUstream>(cuStreamCreate, CU_STREAM_NON_BLOCKING); }
    static void destroyGraph(CUgraph graph) { MUST(cuGraphDestroy(graph)); }
    static void destroyExec(CUgraphExec exec) { MUST(cuGraphExecDestroy(exec)); }
    static void launch(CUgraphExec exec, CUstream into) { MUST(cuGraphLaunch(exec, into)); }
    static void finish(CUstream which) { MUST(cuStreamSynchronize(which)); }
    static void setEnabled(CUgraphExec exec, CUgraphNode node, bool enabled)
    {
        MUST(cuGraphNodeSetEnabled(exec, node, enabled ? 1 : 0));
    }

    unsigned read(unsigned word = 0) const
    {
        MUST(cuStreamSynchronize(stream));
        return made<unsigned>(cuMemcpyDtoH, state + word * sizeof(unsigned), sizeof(unsigned));
    }

    CUcontext context = nullptr;
    CUfunction kernel = nullptr;
    CUstream stream = nullptr;
    CUdeviceptr state = 0;
    CUdeviceptr target = 0;
    unsigned blocks = 4;
    unsigned sharedBytes = 0;
    unsigned step = 0;
    std::array<void*, 2> arguments{};
};
