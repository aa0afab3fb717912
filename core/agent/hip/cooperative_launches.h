// Newer runtimes keep a captured launch's cooperative flag in a field of the node that no getter reads. So the kernels
// that the program launches that way are remembered.
#pragma once

#include "core/agent/exec/observed_calls.h"

namespace graphtune {

/// For the calls that take the kernel first, and are always cooperative.
void noteCooperativeLaunch(const CallWords& call);
/// For those that take a configuration with attributes, and then the kernel.
void noteConfiguredLaunch(const CallWords& call);

bool isLaunchedCooperatively(const void* function);

} // namespace graphtune
