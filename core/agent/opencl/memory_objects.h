// OpenCL does not say which of a kernel's arguments are handles, so the program's memory objects and samplers are
// remembered as it makes them.
#pragma once

#include "core/drivers/opencl_api.h"
#include "core/record/rehearsal.h"

namespace graphtune {

/// Replaces the functions that make them.
void installMemoryObjects(OpenClApi& layer);

bool isMemoryObject(const void* handle);
std::optional<rehearsal::SamplerMode> samplerModeOf(const void* handle);

} // namespace graphtune
