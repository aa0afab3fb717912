#pragma once

#include "core/agent/exec/runtime.h"

namespace graphtune {

// Only for use once the program has called the runtime.
Runtime& hipRuntime();
Tracer& rocmTracer();

} // namespace graphtune
