// A stand-in for the HIP runtime, over the model of the CUDA stand-in and with AMD's own headers. It has the traps of
// the release that STANDIN_HIP names, as 502, 507, 603 or 700. No time that it reports says anything about a GPU.

#include "tests/standin/model.h"

#include <hip/hip_runtime_api.h>

#include <algorithm>
#include <cstring>
#include <utility>

using namespace standin;

namespace {

int release()
{
    static const int chosen = std::getenv("STANDIN_HIP") ? std::atoi(std::getenv("STANDIN_HIP")) : 603;
    return chosen;
}

thread_local hipError_t lastError = hipSuccess;

/// Every call sets the last error. From ROCm 7 only a failure does.
hipError_t answer(int status)
{
    if (status != 0 || release() < 700)
        lastError = static_cast<hipError_t>(status);
    return static_cast<hipError_t>(status);
}

#define HIP_CALL_IF(ours, call)                                                                                        \
    const bool failsNow = (ours) && injectsFault(__func__, __builtin_return_address(0));                               \
    ensureContext();                                                                                                   \
    return answer(failsNow ? int{hipErrorUnknown} : static_cast<int>(call))
#define HIP_CALL(call) HIP_CALL_IF(true, call)

/// HIP needs no context to be made current.
void ensureContext()
{
    if (CUcontext context = nullptr; !currentContext() && cuDevicePrimaryCtxRetain(&context, 0) == CUDA_SUCCESS)
        cuCtxSetCurrent(context);
}

/// The model's handle for one of HIP's.
struct Model {
    template <typename Handle>
    explicit Model(Handle handle) : address(const_cast<void*>(static_cast<const void*>(handle)))
    {
    }
    template <typename T>
    operator T*() const
    {
        return static_cast<T*>(address);
    }

    void* address;
};

bool isOurs(hipGraphExec_t exec)
{
    return CUgraphExec(Model(exec))->graph->isClone;
}

/// Before ROCm 6.2, an exec is freed even while it runs.
CUresult destroyAtOnce(CUgraphExec exec)
{
    LOCKED;
    auto ended = driver().seenEnded;
    ended.join(driver().awaited);
    for (const auto& [stream, launch] : exec->lastLaunch.latestByStream)
        if (exec->graph->isClone && release() < 602 && ended.latestByStream[stream] < launch)
            log("violation: an exec that may be running is destroyed");
    return cuGraphExecDestroy(exec);
}

CUDA_KERNEL_NODE_PARAMS toModel(const hipKernelNodeParams& launch)
{
    return {Model(launch.func),  launch.gridDim.x,  launch.gridDim.y,  launch.gridDim.z,
            launch.blockDim.x,   launch.blockDim.y, launch.blockDim.z, launch.sharedMemBytes,
            launch.kernelParams, nullptr,           nullptr,           nullptr};
}

// One attribute at a time is stored, under ids that no launch reads.
constexpr auto attributeInUse = static_cast<CUlaunchAttributeID>(30);
constexpr auto attributeValue = static_cast<CUlaunchAttributeID>(31);

int setAttribute(CUgraphNode node, int id, const hipKernelNodeAttrValue& value)
{
    if (release() < 503)
        return hipErrorNotSupported;
    if (id > 2 || (id == 1 && value.accessPolicyWindow.num_bytes > (release() < 602 ? 1023 : 0)))
        return hipErrorInvalidValue;
    node->attributes[attributeInUse].priority = id;
    std::memcpy(&node->attributes[attributeValue], &value, sizeof value);
    return hipSuccess;
}

int getAttribute(CUgraphNode node, int id, hipKernelNodeAttrValue& value)
{
    const int inUse = node->attribute(attributeInUse).priority;
    const auto stored = node->attribute(attributeValue);
    std::memcpy(&value, &stored, sizeof value);
    return release() < 503 ? hipErrorNotSupported : inUse != 0 && inUse != id ? hipErrorInvalidValue : hipSuccess;
}

/// As HIP lists them: breadth first from the roots, along each node's edges in the order in which they were added.
std::vector<CUgraphNode> breadthFirst(const CUgraph_st& graph)
{
    std::vector<std::map<std::uint64_t, CUgraphNode>> successors(graph.nodes.size());
    std::vector<std::size_t> unmet;
    std::vector<CUgraphNode> order;
    for (const auto& node : graph.nodes) {
        for (const auto& dependency : node->dependencies)
            successors[dependency.node][dependency.sequence] = node.get();
        if (unmet.emplace_back(node->dependencies.size()) == 0)
            order.push_back(node.get());
    }
    for (std::size_t at = 0; at < order.size(); ++at)
        for (const auto& [sequence, next] : successors[order[at]->position])
            if (--unmet[next->position] == 0)
                order.push_back(next);
    return order;
}

int listNodes(CUgraph graph, CUgraphNode* nodes, size_t* count)
{
    *count = nodes ? std::min(*count, graph->nodes.size()) : graph->nodes.size();
    if (nodes)
        std::copy_n(breadthFirst(*graph).begin(), *count, nodes);
    return hipSuccess;
}

/// For the calls that follow hipStreamLegacy as a pointer.
CUstream dereferenced(CUstream stream)
{
    if (stream == CU_STREAM_LEGACY)
        log("violation: hipStreamLegacy was followed as a pointer");
    return stream;
}

thread_local CUgraph capturedGraph = nullptr;

int beginCapture(CUstream stream)
{
    cuGraphCreate(&capturedGraph, 0);
    return cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED);
}

int endCapture(CUstream stream, CUgraph* graph)
{
    const auto status = cuStreamEndCapture(stream, graph);
    cuGraphDestroy(std::exchange(*graph, std::exchange(capturedGraph, nullptr)));
    return status;
}

/// That the launch is cooperative goes into a field that no getter reads.
int captureLaunch(CUfunction function, unsigned blocks, void** arguments)
{
    if (!capturedGraph)
        return hipErrorNotSupported;
    const CUDA_KERNEL_NODE_PARAMS launch{function, blocks, 1, 1, 32, 1, 1, 0, arguments, nullptr, nullptr, nullptr};
    CUgraphNode node = nullptr;
    return cuGraphAddKernelNode(&node, capturedGraph, nullptr, 0, &launch);
}

/// From ROCm 6.2, querying an event or waiting for it looks at its last stream, whatever the capture mode.
CUevent lookedAt(CUevent event)
{
    LOCKED;
    if (const auto* stream = event->lastStream;
        release() >= 602 && stream && (stream->capturing || stream->isDestroyed))
        log(stream->capturing ? "violation: an event's query invalidated a capture"
                              : "violation: a destroyed stream was read");
    return event;
}

int waitForEvent(CUstream stream, CUevent event)
{
    LOCKED;
    if (release() >= 602 && event->lastStream && event->lastStream->capturing)
        return hipErrorStreamCaptureIsolation;
    return cuStreamWaitEvent(stream, event, 0);
}

int destroyStream(CUstream stream)
{
    LOCKED;
    static auto& destroyed = *new std::vector<CUstream>;
    destroyed.emplace_back(stream)->isDestroyed = true;
    return hipSuccess;
}

/// Pairs nodes by position, never compares where edges lead, and has changed the earlier nodes when it fails.
int update(CUgraphExec exec, CUgraph graph, hipGraphNode_t* errorNode, hipGraphExecUpdateResult* result)
{
    LOCKED;
    log("update exec" + std::to_string(exec->number));
    const auto fail = [&](hipGraphExecUpdateResult why, CUgraphNode node) {
        *result = why;
        if (node || release() >= 602)
            *errorNode = Model(node);
        return hipErrorGraphExecUpdateFailure;
    };
    if (exec->graph->nodes.size() != graph->nodes.size())
        return fail(hipGraphExecUpdateErrorTopologyChanged, nullptr);
    const auto olds = breadthFirst(*exec->graph);
    const auto news = breadthFirst(*graph);
    for (std::size_t at = 0; at < news.size(); ++at) {
        auto& node = *olds[at];
        auto& source = *news[at];
        if (node.type != source.type)
            return fail(hipGraphExecUpdateErrorNodeTypeChanged, &source);
        if (release() >= 602 && node.dependencies.size() != source.dependencies.size())
            return fail(hipGraphExecUpdateErrorTopologyChanged, &source);
        node.parameters = source.parameters;
        if (node.type == CU_GRAPH_NODE_TYPE_KERNEL)
            setArguments(node, source.argumentPointers.data());
    }
    *result = hipGraphExecUpdateSuccess;
    return hipSuccess;
}

int findFunction(CUfunction* function, CUmodule module, const std::string& name)
{
    const auto& source = module->ptx;
    const auto entry = source.find(" " + name + "(");
    if (entry == std::string::npos)
        return hipErrorNotFound;
    CUfunc_st found{name, {4}};
    for (auto at = entry; source[at] != ')'; ++at) {
        if (source[at] == '*')
            found.parameterSizes.back() = 8;
        if (source[at] == ',')
            found.parameterSizes.push_back(4);
    }
    *function = &module->functions.try_emplace(name, found).first->second;
    return hipSuccess;
}

template <typename T>
int answer(T* out, std::type_identity_t<T> value)
{
    *out = value;
    return hipSuccess;
}

int readKernel(CUgraphNode node, hipKernelNodeParams* out)
{
    const auto& in = node->parameters.kernel;
    return answer(out, {{in.blockDimX, in.blockDimY, in.blockDimZ},
                        nullptr,
                        in.func,
                        {in.gridDimX, in.gridDimY, in.gridDimZ},
                        in.kernelParams,
                        in.sharedMemBytes});
}

int readFill(CUgraphNode node, hipMemsetParams* out)
{
    const auto& in = node->parameters.memset;
    return answer(out, {reinterpret_cast<void*>(in.dst), in.elementSize, in.height, in.pitch, in.value, in.width});
}

CUdeviceptr addressOf(void* pointer)
{
    return reinterpret_cast<CUdeviceptr>(pointer);
}

} // namespace

extern "C" {

// clang-format off
hipError_t hipPeekAtLastError() { return lastError; }
hipError_t hipGetLastError() { return std::exchange(lastError, hipSuccess); }
const char* hipGetErrorName(hipError_t error) { return error == hipErrorInvalidValue ? "hipErrorInvalidValue" : "hipError"; }
hipError_t hipRuntimeGetVersion(int* version) { HIP_CALL(answer(version, release() * 100'000 + 1)); }
hipError_t hipGetDeviceCount(int* count) { HIP_CALL(answer(count, 1)); }
// The agent cannot put back an unread error that this would replace. The real one only reads a variable.
hipError_t hipGetDevice(int* device) { HIP_CALL_IF(lastError == hipSuccess, answer(device, 0)); }
hipError_t hipSetDevice(int device) { HIP_CALL(device == 0 ? hipSuccess : hipErrorInvalidDevice); }
hipError_t hipDeviceReset() { HIP_CALL_IF(false, cuDevicePrimaryCtxReset(0)); }
hipError_t hipDeviceGetName(char* name, int size, hipDevice_t) { HIP_CALL(cuDeviceGetName(name, size, 0)); }
hipError_t hipDeviceGetPCIBusId(char* id, int size, int) { HIP_CALL(cuDeviceGetPCIBusId(id, size, 0)); }
hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t which, int) { HIP_CALL(answer(value, which == hipDeviceAttributeMultiprocessorCount ? 4 : 0)); }
hipError_t hipMemGetInfo(size_t* free, size_t* total) { HIP_CALL(cuMemGetInfo(free, total)); }
hipError_t hipMalloc(void** pointer, size_t bytes) { HIP_CALL(cuMemAlloc(Model(pointer), bytes)); }
hipError_t hipMemset(void* start, int value, size_t bytes) { HIP_CALL(!std::memset(start, value, bytes)); }
hipError_t hipMemcpyDtoH(void* to, hipDeviceptr_t from, size_t bytes) { HIP_CALL(cuMemcpyDtoH(to, addressOf(from), bytes)); }
hipError_t hipModuleLoadData(hipModule_t* module, const void* code) { HIP_CALL(cuModuleLoadData(Model(module), code)); }
hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t module, const char* name) { HIP_CALL(findFunction(Model(function), Model(module), name)); }
hipError_t hipFuncGetAttribute(int* value, hipFunction_attribute which, hipFunction_t) { HIP_CALL(answer(value, which == HIP_FUNC_ATTRIBUTE_NUM_REGS ? 16 : 0)); }
hipError_t hipIpcGetMemHandle(hipIpcMemHandle_t* handle, void* pointer) { HIP_CALL(cuIpcGetMemHandle(Model(handle), addressOf(pointer))); }
hipError_t hipLaunchCooperativeKernel(const void* function, dim3 grid, dim3, void** arguments, unsigned, hipStream_t) { HIP_CALL(captureLaunch(Model(function), grid.x, arguments)); }
hipError_t hipDrvLaunchKernelEx(const CUlaunchConfig* launch, hipFunction_t function, void** arguments, void**) { HIP_CALL(captureLaunch(Model(function), launch->gridDimX, arguments)); }
const char* hipKernelNameRef(hipFunction_t function) { return CUfunction(Model(function))->name.c_str(); }
const char* hipKernelNameRefByPtr(const void*, hipStream_t) { return nullptr; }

hipError_t hipStreamCreate(hipStream_t* stream) { HIP_CALL(cuStreamCreate(Model(stream), 0)); }
hipError_t hipStreamDestroy(hipStream_t stream) { HIP_CALL(destroyStream(Model(stream))); }
hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode) { HIP_CALL(beginCapture(Model(stream))); }
hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t* graph) { HIP_CALL(endCapture(Model(stream), Model(graph))); }
hipError_t hipStreamSynchronize(hipStream_t stream) { HIP_CALL(cuStreamSynchronize(Model(stream))); }
hipError_t hipStreamGetPriority(hipStream_t stream, int* priority) { HIP_CALL(cuStreamGetPriority(dereferenced(Model(stream)), priority)); }
hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus* status) { HIP_CALL(cuStreamIsCapturing(Model(stream), Model(status))); }
hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned) { HIP_CALL(waitForEvent(Model(stream), Model(event))); }
hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode* mode) { HIP_CALL(cuThreadExchangeStreamCaptureMode(Model(mode))); }
int hipGetStreamDeviceId(hipStream_t) { return 0; }
hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned flags) { HIP_CALL(cuEventCreate(Model(event), flags)); }
hipError_t hipEventDestroy(hipEvent_t event) { HIP_CALL(cuEventDestroy(Model(event))); }
hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) { HIP_CALL(cuEventRecord(Model(event), dereferenced(Model(stream)))); }
hipError_t hipEventQuery(hipEvent_t event) { HIP_CALL(cuEventQuery(lookedAt(Model(event)))); }
hipError_t hipEventSynchronize(hipEvent_t event) { HIP_CALL(cuEventSynchronize(lookedAt(Model(event)))); }
hipError_t hipEventElapsedTime(float* time, hipEvent_t start, hipEvent_t end) { HIP_CALL(elapsedTime(time, Model(start), Model(end))); }

hipError_t hipGraphCreate(hipGraph_t* graph, unsigned) { HIP_CALL(cuGraphCreate(Model(graph), 0)); }
hipError_t hipGraphDestroy(hipGraph_t graph) { HIP_CALL(cuGraphDestroy(Model(graph))); }
hipError_t hipGraphClone(hipGraph_t* clone, hipGraph_t graph) { HIP_CALL(cuGraphClone(Model(clone), Model(graph))); }
hipError_t hipGraphNodeFindInClone(hipGraphNode_t* found, hipGraphNode_t node, hipGraph_t clone) { HIP_CALL(cuGraphNodeFindInClone(Model(found), Model(node), Model(clone))); }
hipError_t hipGraphGetNodes(hipGraph_t graph, hipGraphNode_t* nodes, size_t* count) { HIP_CALL(listNodes(Model(graph), Model(nodes), count)); }
hipError_t hipGraphGetEdges(hipGraph_t graph, hipGraphNode_t* from, hipGraphNode_t* to, size_t* count) { HIP_CALL(cuGraphGetEdges(Model(graph), Model(from), Model(to), nullptr, count)); }
hipError_t hipGraphAddDependencies(hipGraph_t, const hipGraphNode_t* from, const hipGraphNode_t* to, size_t count) { HIP_CALL(addEdges(Model(from), Model(to), count)); }
hipError_t hipGraphRemoveDependencies(hipGraph_t, const hipGraphNode_t* from, const hipGraphNode_t* to, size_t count) { HIP_CALL(removeEdges(Model(from), Model(to), count)); }
hipError_t hipGraphNodeGetType(hipGraphNode_t node, hipGraphNodeType* type) { HIP_CALL(answer<int>(Model(type), CUgraphNode(Model(node))->type + (release() < 503 ? 1 : 0))); }
hipError_t hipGraphKernelNodeGetParams(hipGraphNode_t node, hipKernelNodeParams* launch) { HIP_CALL(readKernel(Model(node), launch)); }
hipError_t hipGraphMemsetNodeGetParams(hipGraphNode_t node, hipMemsetParams* fill) { HIP_CALL(readFill(Model(node), fill)); }
hipError_t hipGraphKernelNodeGetAttribute(hipGraphNode_t node, hipKernelNodeAttrID id, hipKernelNodeAttrValue* value) { HIP_CALL(getAttribute(Model(node), id, *value)); }
hipError_t hipGraphKernelNodeSetAttribute(hipGraphNode_t node, hipKernelNodeAttrID id, const hipKernelNodeAttrValue* value) { HIP_CALL(setAttribute(Model(node), id, *value)); }

hipError_t hipGraphLaunch(hipGraphExec_t exec, hipStream_t stream) { HIP_CALL_IF(isOurs(exec), cuGraphLaunch(Model(exec), Model(stream))); }
hipError_t hipGraphExecDestroy(hipGraphExec_t exec) { HIP_CALL_IF(isOurs(exec), destroyAtOnce(Model(exec))); }
hipError_t hipGraphNodeSetEnabled(hipGraphExec_t exec, hipGraphNode_t node, unsigned enabled) { HIP_CALL_IF(isOurs(exec), cuGraphNodeSetEnabled(Model(exec), Model(node), enabled)); }
hipError_t hipGraphExecUpdate(hipGraphExec_t exec, hipGraph_t graph, hipGraphNode_t* node, hipGraphExecUpdateResult* result) { HIP_CALL_IF(isOurs(exec), update(Model(exec), Model(graph), node, result)); }
// clang-format on

hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t* exec, hipGraph_t graph, unsigned long long flags)
{
    HIP_CALL_IF(CUgraph(Model(graph))->isClone,
                flags > 1 ? CUDA_ERROR_INVALID_VALUE : cuGraphInstantiateWithFlags(Model(exec), Model(graph), flags));
}

hipError_t hipGraphAddKernelNode(hipGraphNode_t* node, hipGraph_t graph, const hipGraphNode_t* after, size_t count,
                                 const hipKernelNodeParams* parameters)
{
    const auto launch = toModel(*parameters);
    HIP_CALL(cuGraphAddKernelNode(Model(node), Model(graph), Model(after), count, &launch));
}

hipError_t hipGraphAddMemsetNode(hipGraphNode_t* node, hipGraph_t graph, const hipGraphNode_t* after, size_t count,
                                 const hipMemsetParams* in)
{
    const CUDA_MEMSET_NODE_PARAMS fill{addressOf(in->dst), in->pitch, in->value,
                                       in->elementSize,    in->width, in->height};
    HIP_CALL(cuGraphAddMemsetNode(Model(node), Model(graph), Model(after), count, &fill, nullptr));
}

hipError_t hipGraphKernelNodeSetParams(hipGraphNode_t node, const hipKernelNodeParams* parameters)
{
    const auto launch = toModel(*parameters);
    HIP_CALL(cuGraphKernelNodeSetParams(Model(node), &launch));
}

hipError_t hipGraphExecKernelNodeSetParams(hipGraphExec_t exec, hipGraphNode_t node,
                                           const hipKernelNodeParams* parameters)
{
    const auto launch = toModel(*parameters);
    HIP_CALL_IF(isOurs(exec), cuGraphExecKernelNodeSetParams(Model(exec), Model(node), &launch));
}

// The "code" of a program is its source, in which kernels are found by name.
// clang-format off
int hiprtcCreateProgram(std::string** program, const char* source) { return answer(program, new std::string(source)); }
int hiprtcCompileProgram() { return 0; }
int hiprtcGetCodeSize(const std::string* program, size_t* size) { return answer(size, program->size()); }
int hiprtcGetCode(const std::string* program, char* code) { return program->copy(code, program->size()), 0; }
int hiprtcDestroyProgram(std::string** program) { return delete *program, 0; }
// clang-format on

} // extern "C"
