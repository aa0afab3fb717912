#include "core/layout/layered/layered.h"

#include <algorithm>
#include <cmath>

namespace graphtune {
namespace {

enum class Ranking { ShortEdges, Early, Late };

/// As early as each can be, and then later wherever that shortens edges or lets an earlier node do so.
std::vector<std::uint32_t> rankNodes(const Diagram& diagram, Ranking ranking)
{
    const auto count = static_cast<NodeId>(diagram.nodes.size());
    const Adjacency edges(count, diagram.edges);
    std::vector<std::uint32_t> rank(count);
    const auto earliest = [&](NodeId node) {
        std::uint32_t least = 0;
        for (const NodeId source : edges.before[node])
            least = std::max(least, rank[source] + 1);
        return least;
    };
    for (NodeId node = 0; node < count; ++node)
        rank[node] = earliest(node);
    for (NodeId node = count; ranking != Ranking::Early && node-- > 0;)
        if (const auto targets = edges.after[node];
            !targets.empty() && (ranking == Ranking::Late || targets.size() >= edges.before[node].size()))
            rank[node] = rank[std::ranges::min(targets, {}, [&](NodeId target) { return rank[target]; })] - 1;
    for (NodeId node = 0; ranking == Ranking::ShortEdges && node < count; ++node)
        if (!edges.before[node].empty() && edges.before[node].size() >= edges.after[node].size())
            rank[node] = earliest(node);
    return rank;
}

/// Edges that pass this many layers get no vertices, of which there could be as many as the nodes squared.
std::uint32_t spanLimit(const Diagram& diagram, std::span<const std::uint32_t> rank, std::size_t nodesInAll)
{
    constexpr std::size_t spareInAll = 100'000;
    auto room = 3 * diagram.edges.size() + spareInAll * diagram.nodes.size() / nodesInAll;
    std::vector<std::size_t> edgesPassing(diagram.nodes.size());
    for (const auto& edge : diagram.edges)
        ++edgesPassing[rank[edge.to] - rank[edge.from] - 1];
    std::uint32_t limit = 1;
    for (; limit < edgesPassing.size() && edgesPassing[limit] * limit <= room; ++limit)
        room -= edgesPassing[limit] * limit;
    return limit;
}

/// Leaves in `layers` the order with the fewest crossings that the effort allows. Returns Graphviz's positions, if
/// nothing was better than its order.
std::vector<double> untangle(const Diagram& diagram, Layers& layers, LayoutEffort& effort)
{
    // About the same work for any graph, until that would mean too few sweeps to be of use.
    constexpr std::size_t visitsInAll = 500'000;
    constexpr std::size_t manySweeps = 300;
    const auto sweeps = std::clamp<std::size_t>(
        visitsInAll * layers.nodeCount / effort.nodeCount() / layers.links.size(), 4, 3 * manySweeps);
    const auto rankings = sweeps < manySweeps ? std::vector{Ranking::ShortEdges}
                                              : std::vector{Ranking::ShortEdges, Ranking::Early, Ranking::Late};
    std::vector<double> centres;
    auto fewest = UINT64_MAX;
    if (effort.takeGraphvizTurn(layers.nodeCount + diagram.edges.size() / 3))
        layers = Layers(diagram, rankWithDot(diagram), effort.nodeCount());
    if (effort.takeGraphvizTurn(layers.vertexCount())) {
        centres = orderAndPlaceWithDot(layers);
        fewest = countCrossings(layers);
    }
    for (std::size_t at = 0; at < rankings.size() && fewest > 0; ++at) {
        auto other = at == 0 ? layers : Layers(diagram, rankNodes(diagram, rankings[at]), effort.nodeCount());
        const auto crossings = orderRows(other, sweeps / rankings.size(), [&](double done) {
            effort.report(0.8 * (static_cast<double>(at) + done) / static_cast<double>(rankings.size()) *
                          static_cast<double>(layers.nodeCount));
        });
        if (crossings < fewest) {
            fewest = crossings;
            layers = std::move(other);
            centres.clear();
        }
    }
    return centres;
}

} // namespace

Layers::Layers(const Diagram& diagram, std::vector<std::uint32_t> ranks, std::size_t nodesInAll)
    : nodeCount(diagram.nodes.size()), rank(std::move(ranks))
{
    for (const auto& size : diagram.nodes)
        width.push_back(size.width);
    const auto limit = spanLimit(diagram, rank, nodesInAll);
    for (const auto& edge : diagram.edges) {
        auto& first = firstLink.emplace_back();
        if (rank[edge.to] - rank[edge.from] > limit)
            continue;
        first = links.size();
        NodeId last = edge.from;
        for (auto passed = rank[edge.from] + 1; passed < rank[edge.to]; ++passed) {
            links.push_back({last, static_cast<NodeId>(rank.size())});
            last = links.back().to;
            rank.push_back(passed);
        }
        links.push_back({last, edge.to});
    }
    width.resize(rank.size());
    neighbours = {rank.size(), links};
    rows.resize(std::ranges::max(rank) + 1);
    for (NodeId vertex = 0; vertex < rank.size(); ++vertex)
        rows[rank[vertex]].push_back(vertex);
}

Layout layOutInLayers(const Diagram& diagram, LayoutEffort& effort)
{
    Layers layers(diagram, rankNodes(diagram, Ranking::ShortEdges), effort.nodeCount());
    // With one row of several vertices at most, there is nothing to decide.
    const bool canCross = std::ranges::count_if(layers.rows, [](const auto& row) { return row.size() > 1; }) > 1;
    auto centres = canCross && !layers.links.empty() ? untangle(diagram, layers, effort) : std::vector<double>();
    if (centres.empty())
        centres = placeRows(layers);
    // In line with each other, or a block that repeats would drift sideways.
    if (const auto &top = layers.rows.front(), &bottom = layers.rows.back(); top.size() == 1 && bottom.size() == 1)
        centres[top[0]] = centres[bottom[0]] = (centres[top[0]] + centres[bottom[0]]) / 2;
    // Whole numbers add up exactly, so what is in line stays in line when pieces are moved.
    for (auto& centre : centres)
        centre = std::round(centre);
    return routeEdges(diagram, layers, centres);
}

} // namespace graphtune
