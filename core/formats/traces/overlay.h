#pragma once

#include "core/base/progress.h"
#include "core/capture/capture.h"

namespace graphtune {

/// A trace's times, renumbered for a graph that has real dependencies.
struct TimeOverlay {
    std::vector<Record> records; ///< For the capture that holds the graph.
    std::size_t matched = 0;
    /// Of those, the ones that had a twin which could have run in their place.
    std::size_t guessed = 0;
    std::vector<NodeId> untimed;       ///< The graph's kernels, copies and fills that the trace lacks.
    std::vector<std::string> leftOver; ///< The names of the traced nodes that the graph lacks.
    std::string report;                ///< All of this, in sentences.
};

/// Uses the graph in `trace` that fits best. Throws Error if none has anything in common with `graph`.
TimeOverlay overlayTimes(const Graph& graph, GraphId id, const Capture& trace, Progress& progress);

/// Throws Error if the graph has node times, which a trace's would be mixed up with.
void requireNoNodeTimes(const CapturedGraph& graph);

} // namespace graphtune
