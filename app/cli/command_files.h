#pragma once

#include "app/cli/commands.h"

namespace graphtune {

/// The file that this Graphtune writes. Where a launcher has started one for each rank, each has its own.
std::filesystem::path ownFile(const std::string& name);

/// Throws Error if the command could not write an output, or would lose a file by it.
void requireSafeOutputs(const Arguments& arguments);

} // namespace graphtune
