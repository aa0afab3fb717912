#pragma once

#include "core/formats/open_file.h"

namespace graphtune {

struct OpenedFiles {
    std::vector<std::pair<std::string, Capture>> captures; ///< By file name.
    std::vector<std::string> problems;
};

/// Opens each file, and merges the ranks of one job, and the topologies that can be about one machine.
/// One bad file does not stop the others.
OpenedFiles openTogether(std::span<const std::filesystem::path> paths, Progress& progress);

} // namespace graphtune
