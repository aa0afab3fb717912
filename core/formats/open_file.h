#pragma once

#include "core/base/progress.h"
#include "core/capture/capture.h"

#include <filesystem>

namespace graphtune {

/// Opens a capture, a dump or a topology, by its content rather than its name. Throws Error.
Capture openFile(const std::filesystem::path& path, Progress& progress);

struct OpenedFiles {
    std::vector<std::pair<std::string, Capture>> captures; ///< By file name.
    std::vector<std::string> problems;
};

/// Opens each file, and merges the topologies that can be about one machine. One bad file does not stop the others.
OpenedFiles openTogether(std::span<const std::filesystem::path> paths, Progress& progress);

/// Adds a file's topology to what is known of the same machine, and returns all that the file holds. Throws Error.
Capture addTopologyFile(Topology& topology, const std::filesystem::path& path, Progress& progress);

/// The same for a tool's output as text.
void addTopologyText(Topology& topology, std::string_view text);

/// As a capture that holds nothing else.
void saveTopology(const Topology& topology, const std::filesystem::path& path);

} // namespace graphtune
