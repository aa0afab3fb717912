#include "core/agent/opencl/layer.h"

#include "core/agent/guard.h"
#include "core/agent/opencl/buffers.h"
#include "core/agent/opencl/memory_objects.h"
#include "core/agent/opencl/sub_device.h"

#include <dlfcn.h>

namespace graphtune {
namespace {

constexpr cl_uint tableEntries = sizeof(OpenClApi) / sizeof(void*);

void* CL_API_CALL extensionFunction(cl_platform_id platform, const char* text)
{
    void* function = cl().clGetExtensionFunctionAddressForPlatform(platform, text);
    if (!function)
        return nullptr;
    const std::string_view name = text;
    if (name.starts_with("clSetKernel"))
        KernelState::markIncomplete();
    if (!name.contains("Command"))
        return function;
    guarded([&] {
        if (!adoptPlatform(platform))
            return;
        for (const auto hookFor : {bufferHook, commandHook})
            if (void* hook = hookFor(name, function))
                function = hook;
    });
    return function;
}

} // namespace

cl_int graphtuneJoinLoader(const void* caller, cl_uint entries, const OpenClApi* next, cl_uint* entriesOut,
                           const OpenClApi** layerOut)
{
    // A process with two loaders would ask twice, and the table of next functions can serve only one.
    static std::atomic<bool> taken = false;
    if (entries < tableEntries || !next || !entriesOut || !layerOut || taken.exchange(true))
        return CL_INVALID_VALUE;
    cl() = *next;
    if (Dl_info loader{}; ::dladdr(caller, &loader) != 0)
        guarded([&] { loaderFile() = loader.dli_fname; });
    static OpenClApi layer = *next;
    layer.clGetExtensionFunctionAddressForPlatform = extensionFunction;
    KernelState::install(layer);
    installMemoryObjects(layer);
    installSubDevice(layer);
    *entriesOut = tableEntries;
    *layerOut = &layer;
    return CL_SUCCESS;
}

} // namespace graphtune
