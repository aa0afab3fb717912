#pragma once

#include "core/session/process.h"

namespace graphtune {

/// Splits a command line by the shell's quoting rules, without running or expanding anything but a leading "~/".
/// Leading NAME=VALUE words become the environment. Throws Error.
ProcessOptions parseCommandLine(std::string_view line, bool expandHome = true);

} // namespace graphtune
