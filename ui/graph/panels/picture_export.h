#pragma once

#include "ui/graph/look.h"

namespace graphtune {

/// Saves the graph as it is folded and coloured, without the selection and on white, in the format that the name ends
/// in. Returns what the user should know of the result. Throws Error.
QString exportGraph(const Look& shown, const Inks& inks, const std::filesystem::path& path, Progress& progress);

} // namespace graphtune
