#pragma once

#include "core/agent/cuda/graph_reader.h"
#include "core/agent/watched_graph.h"

namespace graphtune {

/// A clone of a graph that we own, with its nodes by NodeId.
struct GraphClone {
    GraphClone(const Graph& graph, CUgraph source, std::span<const CUgraphNode> sourceNodes,
               const DriverDeleter& deleter);

    Owned<CUgraph> root;
    std::vector<CUgraphNode> nodes;
};

struct CudaVariant : Variant {
    explicit CudaVariant(GraphClone edited) : source(std::move(edited)) {}

    GraphClone source;
    std::shared_ptr<void> cacheSetAside; ///< Held by variants with an access window.
    Owned<CUgraphExec> exec;
};

/// Carries out one Apply on copies of `original`. Nothing is launched. Throws Error.
std::shared_ptr<CudaVariant> buildVariant(const Graph& graph, const GraphClone& original, const CudaVariant* running,
                                          const ApplyCommand& command, int streamPriority, Outcome& outcome);

} // namespace graphtune
