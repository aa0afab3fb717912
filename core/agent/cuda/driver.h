#pragma once

#include "core/agent/exec/runtime.h"
#include "core/drivers/cuda_api.h"

namespace graphtune {

// Only for use once the program has called the driver.
const CudaApi& cuda();
Runtime& cudaRuntime();
Tracer& cuptiTracer();

} // namespace graphtune
