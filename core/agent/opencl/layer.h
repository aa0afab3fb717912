#pragma once

#include "core/agent/guard.h"
#include "core/drivers/opencl_api.h"

namespace graphtune {

/// Gives the loader the table that it routes the program's calls through. `caller` is an address in the loader, and
/// the rest is as for clInitLayer.
GRAPHTUNE_EXPORT cl_int graphtuneJoinLoader(const void* caller, cl_uint entries, const OpenClApi* next,
                                            cl_uint* entriesOut, const OpenClApi** layerOut);

} // namespace graphtune
