#pragma once

#include "app/cli/commands.h"

namespace graphtune {

// Each returns the exit status, or throws Error.
int runTune(const Arguments& arguments);
int runSweep(const Arguments& arguments);
int runCompare(const Arguments& arguments);
int runCode(const Arguments& arguments);

} // namespace graphtune
