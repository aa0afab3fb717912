#pragma once

#include "tests/gpu/questions/driver.h"

namespace graphtune::questions {

struct Edge {
    std::size_t from, to;
    CUgraphEdgeData data;

    bool isPlain() const { return data.type == CU_GRAPH_DEPENDENCY_TYPE_DEFAULT && data.from_port == 0; }
};

/// A graph, with its nodes in an order in which they can run.
struct Shape {
    explicit Shape(CUgraph source);

    /// Its nodes and edges have the same numbers as ours.
    Shape clone() const;

    // These change the driver's graph, and leave the lists below as they are.
    void connect(CUgraphNode from, CUgraphNode to, const CUgraphEdgeData& data = {}) const;
    void disconnect(const Edge& edge) const;
    /// Connects it to the node that was appended before.
    void append(CUgraphNode node, const CUgraphEdgeData& data = {});

    CUgraph graph;
    std::vector<CUgraphNode> nodes;
    std::vector<Edge> edges; ///< By the node that they lead to.
    CUgraphNode lastAppended = nullptr;
};

} // namespace graphtune::questions
