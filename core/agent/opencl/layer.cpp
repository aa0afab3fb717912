// The loader finds the agent through OPENCL_LAYERS, and routes the program's calls through this table.

#include "core/agent/guard.h"
#include "core/agent/opencl/buffers.h"
#include "core/agent/opencl/memory_objects.h"
#include "core/agent/opencl/sub_device.h"

#include <dlfcn.h>

#include <cstring>

namespace graphtune {
namespace {

constexpr cl_uint layerApiQuery = 0x4240;
constexpr cl_uint layerApiVersion = 100;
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

cl_int joinLoader(const void* caller, cl_uint entries, const OpenClApi* next, cl_uint* entriesOut,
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

} // namespace

GRAPHTUNE_EXPORT cl_int clGetLayerInfo(cl_uint name, std::size_t size, void* value, std::size_t* sizeOut)
{
    if (name != layerApiQuery || (value && size < sizeof layerApiVersion))
        return CL_INVALID_VALUE;
    if (value)
        std::memcpy(value, &layerApiVersion, sizeof layerApiVersion);
    if (sizeOut)
        *sizeOut = sizeof layerApiVersion;
    return CL_SUCCESS;
}

GRAPHTUNE_EXPORT cl_int clInitLayer(cl_uint entries, const OpenClApi* next, cl_uint* entriesOut,
                                    const OpenClApi** layerOut)
{
    return joinLoader(__builtin_return_address(0), entries, next, entriesOut, layerOut);
}

/// Khronos' loader asks for this one alone.
GRAPHTUNE_EXPORT cl_int clInitLayerWithProperties(cl_uint entries, const OpenClApi* next, cl_uint* entriesOut,
                                                  const OpenClApi** layerOut, const cl_properties* /*properties*/)
{
    return joinLoader(__builtin_return_address(0), entries, next, entriesOut, layerOut);
}

} // namespace graphtune
