// The layered layout, in Sugiyama's four steps:
//
// 1. Rank: each box gets a layer, so that every edge leads down. An edge that skips layers is cut into links between
//    neighbouring ones, with a vertex of its own in each layer that it passes (layers.cpp).
// 2. Order: the vertices of each layer, its row, are sorted so that few links cross (ordering.cpp).
// 3. Place: each vertex gets a position across, with the order of its row kept (placing.cpp).
// 4. Route: the edges are drawn through the gaps between the layers (routing.cpp).
//
// For a small piece of a graph, Graphviz does the first three steps (with_dot.cpp).
#pragma once

#include "core/layout/layout.h"
#include "core/model/adjacency.h"

#include <functional>

namespace graphtune {

constexpr double nodeGap = 18;
constexpr double rankGap = 20;

/// Sized boxes and the edges between them, with no nesting. Every edge leads to a later box.
struct Diagram {
    std::vector<Size> nodes;
    std::vector<Edge> edges;

    auto operator<=>(const Diagram&) const = default;
};

/// Shares out the work of one layout among its pieces. It goes by sizes and never by the clock, so that the same input
/// gives the same picture.
class LayoutEffort {
public:
    LayoutEffort(std::size_t nodeCount, Progress& progress) : m_nodeCount(nodeCount), m_progress(progress) {}

    std::size_t nodeCount() const { return m_nodeCount; }

    /// Whether Graphviz, which cannot be interrupted and is slow on large pieces, should take this one.
    bool takeGraphvizTurn(std::size_t vertices)
    {
        constexpr std::size_t largestPiece = 160;
        constexpr std::size_t mostInAll = 800;
        const bool isModest = vertices <= largestPiece && m_givenToGraphviz + vertices <= mostInAll;
        m_givenToGraphviz += isModest ? vertices : 0;
        return isModest;
    }

    /// These throw Cancelled.
    void report(double nodesOfPiece)
    {
        m_progress.report((m_placed + nodesOfPiece) / static_cast<double>(m_nodeCount));
    }
    void finishPiece(std::size_t nodes)
    {
        m_placed += static_cast<double>(nodes);
        report(0);
    }

private:
    std::size_t m_nodeCount;
    Progress& m_progress;
    double m_placed = 0;
    std::size_t m_givenToGraphviz = 0;
};

/// A diagram in which every edge joins neighbouring layers. Its vertices are the nodes, and then the points where a
/// longer edge passes a layer.
struct Layers {
    Layers(const Diagram& diagram, std::vector<std::uint32_t> ranks, std::size_t nodesInAll);

    std::size_t vertexCount() const { return rank.size(); }
    bool isNode(NodeId vertex) const { return vertex < nodeCount; }

    std::size_t nodeCount;
    std::vector<std::uint32_t> rank; ///< By vertex.
    std::vector<double> width;       ///< By vertex.
    std::vector<Edge> links;
    Adjacency neighbours;
    /// By edge, where its links start. An edge with none is too long for them, and runs down the side instead.
    std::vector<std::optional<std::uint32_t>> firstLink;
    std::vector<std::vector<NodeId>> rows; ///< By rank, from left to right.
};

/// Orders the rows so that few links cross, and returns how many do. `report` gets the share done.
std::uint64_t orderRows(Layers& layers, std::size_t sweeps, const std::function<void(double)>& report);

std::uint64_t countCrossings(Layers& layers);

/// The centre of each vertex.
std::vector<double> placeRows(const Layers& layers);

/// By Graphviz's `dot`, which makes the edges as short in all as they can be.
std::vector<std::uint32_t> rankWithDot(const Diagram& diagram);

/// Orders and places the rows by Graphviz's `dot`.
std::vector<double> orderAndPlaceWithDot(Layers& layers);

/// Edges move sideways only in the gaps between layers, so none can run through a node.
Layout routeEdges(const Diagram& diagram, const Layers& layers, std::span<const double> centres);

Layout layOutInLayers(const Diagram& diagram, LayoutEffort& effort);

} // namespace graphtune
