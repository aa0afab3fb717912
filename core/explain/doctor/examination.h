#pragma once

#include "core/explain/doctor/finding.h"
#include "core/explain/indexed_graph.h"
#include "core/structure/critical_path.h"

namespace graphtune::explain {

/// By NodeId: 1 for a kernel, copy, fill or host function, and 0 for a node that only orders or holds others.
std::vector<double> workingNodes(const Graph& graph);

/// What the checks of one graph share.
struct Examination {
    /// Only the times of `timings` are read.
    Examination(const Graph& examined, const CapturedGraph& timings);

    /// The part of the critical path's length that these of its nodes make up.
    double shareOfPath(std::span<const NodeId> nodes) const;
    /// A sentence on that share, and on how the path was found.
    std::string describeShare(std::span<const NodeId> nodes) const;
    /// Those of the critical path that are wanted, first to last.
    std::vector<NodeId> onPath(const std::function<bool(const Node&)>& wanted) const;

    const CapturedGraph& captured;
    const Graph& graph;
    IndexedGraph indexed;
    bool timed;
    std::vector<double> weights; ///< Nanoseconds if timed, and otherwise workingNodes().
    PathAnalysis paths;
    std::vector<Finding> findings;
};

/// Order and priority.
void checkScheduling(Examination& examination);
/// Kernels, copies and their attributes.
void checkWork(Examination& examination);

} // namespace graphtune::explain
