#pragma once

#include "core/capture/capture.h"

namespace graphtune {

/// Times are in nanoseconds if `timed`, and in nodes otherwise. A node that holds other graphs takes as long as the
/// longest of them, and is no work of its own.
struct PathAnalysis {
    std::vector<NodeId> criticalPath; ///< First to last. A holder is followed by the path through its body.
    std::vector<double> slack;        ///< By NodeId: how much later it could end without delaying the graph.
    double work = 0;
    double span = 0;
    bool timed = false;

    double parallelism() const { return span > 0 ? work / span : 1; }
};

/// `nanoseconds` is by NodeId. If it is empty, each node counts 1.
PathAnalysis analysePaths(const Graph& graph, std::span<const double> nanoseconds);

/// Some of the launches that have node times, evenly spaced up to the last; fewer of a very large graph.
std::vector<NodeTimes> sampledLaunches(const CapturedGraph& graph, std::size_t mostLaunches = 200);

/// Each node's median time in those launches, by NodeId, with the turns of a loop added up. It is 0 for a node that was
/// never timed, and the list is empty without node times.
std::vector<double> nodeDurations(const CapturedGraph& graph);
std::vector<double> nodeDurations(std::size_t nodeCount, std::span<const NodeTimes> launches);

} // namespace graphtune
