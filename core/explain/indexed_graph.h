#pragma once

#include "core/model/adjacency.h"

#include <functional>

namespace graphtune::explain {

/// The node that holds a body, or nothing for the root graph.
using Holder = std::optional<NodeId>;
/// The nodes of the root graph, a child graph or a conditional's body, in the order of their creation.
using Body = std::span<const NodeId>;

/// A graph with what both the diff and the update rules look up. The graph must outlive it.
struct IndexedGraph {
    explicit IndexedGraph(const Graph& source);

    const Node& operator[](NodeId id) const { return graph.nodes[id]; }

    /// The edges of one body, between places in it.
    Adjacency linksWithin(Body body) const;
    /// The nodes that nothing depends on.
    std::vector<NodeId> exitsOf(Body body) const;

    /// A dump draws all edges alike. Only a program's own graph has flags.
    bool knowsEdgeKinds() const { return graph.flags.has_value(); }
    /// Of the node's dependency at this place.
    EdgeKind kindOfEdge(NodeId node, std::size_t place) const { return graph.edges[edgesInto[node][place]].kind; }

    const Graph& graph;
    Lists edgesInto;
    Adjacency links; ///< Dependencies are in the order in which they were given.
    std::map<Holder, std::map<std::uint32_t, std::vector<NodeId>>> bodies;
    std::vector<NodeId> places; ///< Of each node in its body.
};

/// Visits the bodies of two holders side by side. One that only one of them has is empty for the other.
void forEachBody(const IndexedGraph& old, Holder oldHolder, const IndexedGraph& fresh, Holder newHolder,
                 const std::function<void(Body, Body)>& visit);

} // namespace graphtune::explain
