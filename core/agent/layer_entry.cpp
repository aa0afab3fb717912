// The library that OPENCL_LAYERS names. The agent cannot export these itself: it is preloaded, so it would also get
// the calls that other layers make to their own functions of the same names.

#include "core/agent/opencl/layer.h"

#include <cstring>

namespace graphtune {

GRAPHTUNE_EXPORT cl_int clGetLayerInfo(cl_uint name, std::size_t size, void* value, std::size_t* sizeOut)
{
    constexpr cl_uint versionQuery = 0x4240;
    constexpr cl_uint version = 100;
    if (name != versionQuery || (value && size < sizeof version))
        return CL_INVALID_VALUE;
    if (value)
        std::memcpy(value, &version, sizeof version);
    if (sizeOut)
        *sizeOut = sizeof version;
    return CL_SUCCESS;
}

GRAPHTUNE_EXPORT cl_int clInitLayer(cl_uint entries, const OpenClApi* next, cl_uint* entriesOut,
                                    const OpenClApi** layerOut)
{
    return graphtuneJoinLoader(__builtin_return_address(0), entries, next, entriesOut, layerOut);
}

/// Khronos' loader asks for this one alone.
GRAPHTUNE_EXPORT cl_int clInitLayerWithProperties(cl_uint entries, const OpenClApi* next, cl_uint* entriesOut,
                                                  const OpenClApi** layerOut, const cl_properties* /*properties*/)
{
    return graphtuneJoinLoader(__builtin_return_address(0), entries, next, entriesOut, layerOut);
}

} // namespace graphtune
