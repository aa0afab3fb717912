#pragma once

#include "core/formats/traces/overlay.h"

#include <CLI/CLI.hpp>

namespace graphtune {

/// The options that say which graphs a command is about.
struct GraphSource {
    struct Opened {
        Capture capture;
        std::vector<GraphId> chosen;
        std::map<GraphId, TimeOverlay> overlays;
    };

    void addOptions(CLI::App& command);

    /// Prints the file's notes, and how the times matched, on standard error. Throws Error.
    Opened open() const;

    std::string file;
    std::string times;
    GraphId graphNumber = 0; ///< From 1; 0 for all.
};

} // namespace graphtune
