#pragma once

#include "core/drivers/opencl_api.h"

namespace graphtune {

/// If the host asked for it, makes the program find a sub-device wherever it would have found its parent.
void installSubDevice(OpenClApi& layer);

} // namespace graphtune
