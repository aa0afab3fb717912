// Linked with a real libamdhip64. Without a GPU its calls fail, and that is enough to see who gets them and what they
// answer. Compiling it also compares our declarations with AMD's headers.

#include "core/drivers/hip_api.h"
#include "resources/demo/pipeline.h"

#include <dlfcn.h>
#include <hip/hip_runtime_api.h>

namespace ours = graphtune::hip;

#define SAME_PLACE(Ours, member, Theirs, theirs)                                                                       \
    static_assert(offsetof(ours::Ours, member) == offsetof(Theirs, theirs) && sizeof(ours::Ours) == sizeof(Theirs))
SAME_PLACE(KernelParameters, block, hipKernelNodeParams, blockDim);
SAME_PLACE(KernelParameters, extra, hipKernelNodeParams, extra);
SAME_PLACE(KernelParameters, function, hipKernelNodeParams, func);
SAME_PLACE(KernelParameters, grid, hipKernelNodeParams, gridDim);
SAME_PLACE(KernelParameters, arguments, hipKernelNodeParams, kernelParams);
SAME_PLACE(KernelParameters, sharedBytes, hipKernelNodeParams, sharedMemBytes);
SAME_PLACE(FillParameters, elementSize, hipMemsetParams, elementSize);
SAME_PLACE(FillParameters, height, hipMemsetParams, height);
SAME_PLACE(FillParameters, pitch, hipMemsetParams, pitch);
SAME_PLACE(FillParameters, value, hipMemsetParams, value);
SAME_PLACE(FillParameters, width, hipMemsetParams, width);
SAME_PLACE(Window, hitProperty, hipAccessPolicyWindow, hitProp);
SAME_PLACE(Window, hitRatio, hipAccessPolicyWindow, hitRatio);
SAME_PLACE(Window, missProperty, hipAccessPolicyWindow, missProp);
SAME_PLACE(Window, bytes, hipAccessPolicyWindow, num_bytes);
SAME_PLACE(FunctionAttributes, registers, hipFuncAttributes, numRegs);
SAME_PLACE(FunctionAttributes, sharedBytes, hipFuncAttributes, sharedSizeBytes);
static_assert(ours::windowAttribute == hipKernelNodeAttributeAccessPolicyWindow);
static_assert(ours::cooperativeAttribute == hipKernelNodeAttributeCooperative);
static_assert(ours::streaming == hipAccessPropertyStreaming && ours::persisting == hipAccessPropertyPersisting);
static_assert(ours::functionSharedBytes == HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
static_assert(ours::functionRegisters == HIP_FUNC_ATTRIBUTE_NUM_REGS);
static_assert(ours::deviceComputeUnits == hipDeviceAttributeMultiprocessorCount);
// The numbers that the agent takes to be CUDA's too.
static_assert(hipErrorNotReady == 600 && hipErrorNotSupported == 801 && hipErrorGraphExecUpdateFailure == 910);
static_assert(hipEventDisableTiming == 2 && hipStreamCaptureModeRelaxed == 2 && hipStreamCaptureStatusNone == 0);
static_assert(hipGraphExecUpdateErrorTopologyChanged == 2 && hipGraphExecUpdateErrorUnsupportedFunctionChange == 7);

namespace {

Dl_info libraryOf(void* address)
{
    Dl_info info{};
    ::dladdr(address, &info);
    return info;
}

void report(const char* way, void* function)
{
    const bool hooked = std::string_view(libraryOf(function).dli_fname).contains("graphtune-agent");
    std::fprintf(stderr, "%s: %s\n", way, hooked ? "agent" : "runtime");
}

} // namespace

int main(int argc, char** /*argv*/)
try {
    void* library = ::dlopen(libraryOf(reinterpret_cast<void*>(&hipGetDevice)).dli_fname, RTLD_NOW | RTLD_LOCAL);
    const ours::Api api(library, ::dlsym);
    if (argc > 1) {
        fmt::print("{}",
                   api.compile(graphtune::demo::hipSource(), {"--offload-arch=gfx90a"}).contains("tone_curve.kd"));
        return 0;
    }
    report("linked", reinterpret_cast<void*>(&hipGraphLaunch));
    report("dlsym", reinterpret_cast<void*>(api.hipGraphLaunch));
    const auto show = [](const char* name, int status) { fmt::print("{} {} {}\n", name, status, +hipGetLastError()); };
    hipGraphExec_t exec = nullptr;
    hipGraph_t graph = nullptr;
    hipGraphNode_t node = nullptr;
    hipGraphExecUpdateResult result{};
    fmt::print("version {}\n", api.version());
    show("create", hipGraphCreate(&graph, 0));
    show("instantiate", hipGraphInstantiate(&exec, graph, nullptr, nullptr, 0));
    show("launch", hipGraphLaunch(exec, nullptr));
    show("launch", api.hipGraphLaunch(exec, nullptr));
    show("update", hipGraphExecUpdate(exec, graph, &node, &result));
    show("set", hipGraphExecKernelNodeSetParams(exec, node, nullptr));
    show("destroy", hipGraphExecDestroy(exec));
    return 0;
} catch (const std::exception& error) {
    std::puts(error.what());
    return 1;
}
