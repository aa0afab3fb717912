// An OpenCL layer for below the agent's. It ends the program if the agent does what has harmed programs on other
// layers.

#include "core/agent/guard.h"
#include "core/drivers/opencl_api.h"

#include <pthread.h>

#include <cstring>

namespace {

graphtune::OpenClApi below;
graphtune::OpenClApi layer;

void refuse(const char* what)
{
    std::fprintf(stderr, "WRONG: %s\n", what);
    std::_Exit(1);
}

cl_int CL_API_CALL releaseEvent(cl_event event)
{
    std::array<char, 16> thread{};
    ::pthread_getname_np(::pthread_self(), thread.data(), thread.size());
    if (std::string_view(thread.data()) == "graphtune")
        refuse("an event was released by the agent's thread, which may outlive the layer");
    return below.clReleaseEvent(event);
}

} // namespace

GRAPHTUNE_EXPORT cl_int clGetLayerInfo(cl_uint name, std::size_t /*size*/, void* value, std::size_t* /*sizeOut*/)
{
    constexpr cl_uint versionQuery = 0x4240;
    constexpr cl_uint version = 100;
    if (name != versionQuery)
        return CL_INVALID_VALUE;
    std::memcpy(value, &version, sizeof version);
    return CL_SUCCESS;
}

GRAPHTUNE_EXPORT cl_int clInitLayer(cl_uint /*entries*/, const graphtune::OpenClApi* next, cl_uint* entriesOut,
                                    const graphtune::OpenClApi** layerOut)
{
    layer = below = *next;
    layer.clReleaseEvent = releaseEvent;
    layer.clEnqueueNDRangeKernel = [](auto...) -> cl_int {
        refuse("a kernel ran outside its command buffer, where updates do not reach it");
        return CL_INVALID_OPERATION;
    };
    *entriesOut = sizeof layer / sizeof(void*);
    *layerOut = &layer;
    return CL_SUCCESS;
}
