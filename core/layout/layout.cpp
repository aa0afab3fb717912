#include "core/layout/layout.h"

#include "core/layout/engines.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace graphtune {
namespace {

/// Nodes plus edges. Past this, `dot` takes seconds that cannot be cancelled.
constexpr std::size_t largestForDot = 600;
constexpr double groupPadding = 12;

/// Part of a diagram or graph, with the way back to the whole.
struct Part {
    Diagram diagram;
    std::vector<NodeId> nodes;
    std::vector<std::size_t> edges;
};

void place(Layout part, const Part& origin, Point offset, Layout& whole)
{
    translate(part, offset);
    for (std::size_t at = 0; at < origin.nodes.size(); ++at)
        whole.nodes[origin.nodes[at]] = part.nodes[at];
    for (std::size_t at = 0; at < origin.edges.size(); ++at)
        whole.edges[origin.edges[at]] = std::move(part.edges[at]);
}

/// Splits at the nodes that every path crosses. Neighbouring pieces share that node: it is the last of one and the
/// first of the next, alone in its rank in both.
std::vector<Part> splitAtBottlenecks(const Diagram& diagram)
{
    const auto order = topologicalOrder(diagram.nodes.size(), diagram.edges);
    std::vector<std::size_t> position(order.size());
    for (std::size_t at = 0; at < order.size(); ++at)
        position[order[at]] = at;
    // A sink reaches past the end, so that nothing after it counts as a bottleneck. Sources all come first.
    std::vector<std::size_t> reach(order.size());
    std::vector<std::vector<std::size_t>> incoming(order.size());
    for (std::size_t id = 0; id < diagram.edges.size(); ++id) {
        const auto& edge = diagram.edges[id];
        reach[position[edge.from]] = std::max(reach[position[edge.from]], position[edge.to]);
        incoming[position[edge.to]].push_back(id);
    }
    std::vector<Part> pieces(1);
    std::size_t first = 0;
    std::size_t farthest = 0;
    const auto addNode = [&](std::size_t at) {
        pieces.back().nodes.push_back(order[at]);
        pieces.back().diagram.nodes.push_back(diagram.nodes[order[at]]);
    };
    for (std::size_t at = 0; at < order.size(); ++at) {
        addNode(at);
        for (const auto id : incoming[at]) {
            pieces.back().edges.push_back(id);
            pieces.back().diagram.edges.push_back(
                {static_cast<NodeId>(position[diagram.edges[id].from] - first), static_cast<NodeId>(at - first)});
        }
        if (at > first && farthest == at && at + 1 < order.size()) {
            pieces.emplace_back();
            first = at;
            addNode(at);
        }
        farthest = std::max(farthest, reach[at] == 0 ? order.size() : reach[at]);
    }
    return pieces;
}

class Layouter {
public:
    Layouter(const Graph& graph, Progress& progress) : m_graph(graph), m_progress(progress)
    {
        std::vector<NodeId> localId(graph.nodes.size());
        for (NodeId id = 0; id < graph.nodes.size(); ++id) {
            auto& body = bodyOf(id);
            localId[id] = static_cast<NodeId>(body.nodes.size());
            body.nodes.push_back(id);
        }
        for (std::size_t id = 0; id < graph.edges.size(); ++id) {
            const auto& edge = graph.edges[id];
            auto& body = bodyOf(edge.from);
            body.edges.push_back(id);
            body.diagram.edges.push_back({localId[edge.from], localId[edge.to]});
        }
    }

    Layout run()
    {
        // Sizes go from the innermost bodies outwards, then positions from the outside in.
        std::map<BodyKey, std::pair<Layout, double>> inner;
        std::map<std::optional<NodeId>, Size> content;
        for (auto& [key, body] : m_bodies | std::views::reverse) {
            for (const NodeId id : body.nodes) {
                const auto held = content.find(id);
                body.diagram.nodes.push_back(held == content.end() ? nodeSize : groupSize(held->second));
            }
            auto layout = layOutBody(body.diagram);
            auto& extent = content.try_emplace(key.first, Size{-nodeGap, 0}).first->second;
            extent = {extent.width + nodeGap + layout.size.width, std::max(extent.height, layout.size.height)};
            inner[key] = {std::move(layout), extent.width};
        }
        Layout whole{std::vector<Box>(m_graph.nodes.size()), std::vector<Spline>(m_graph.edges.size()),
                     content[std::nullopt]};
        for (const auto& [key, body] : m_bodies) {
            auto& [layout, fromRight] = inner[key];
            Point offset;
            if (key.first) {
                const auto& group = whole.nodes[*key.first];
                offset = {group.corner.x + group.size.width - groupPadding - fromRight,
                          group.corner.y + nodeSize.height};
            }
            place(std::move(layout), body, offset, whole);
        }
        return whole;
    }

private:
    using BodyKey = std::pair<std::optional<NodeId>, std::uint32_t>;

    static Size groupSize(Size content)
    {
        return {content.width + 2 * groupPadding, content.height + nodeSize.height + groupPadding};
    }

    Part& bodyOf(NodeId id)
    {
        const auto& node = m_graph.nodes[id];
        return m_bodies[{node.parent, node.parent ? node.body : 0}];
    }

    Layout layOutBody(const Diagram& diagram)
    {
        Layout whole{std::vector<Box>(diagram.nodes.size()), std::vector<Spline>(diagram.edges.size()), {}};
        double left = 0;
        double right = 0;
        bool isFirst = true;
        for (const auto& piece : splitAtBottlenecks(diagram)) {
            const auto& layout = layOutPiece(piece.diagram);
            Point offset;
            if (!std::exchange(isFirst, false)) {
                const auto& shared = whole.nodes[piece.nodes[0]].corner;
                offset = {shared.x - layout.nodes[0].corner.x, shared.y - layout.nodes[0].corner.y};
            }
            place(layout, piece, offset, whole);
            left = std::min(left, offset.x);
            right = std::max(right, offset.x + layout.size.width);
            whole.size.height = offset.y + layout.size.height;
            m_placed += piece.nodes.size() - 1;
            m_progress.report(static_cast<double>(m_placed) / static_cast<double>(m_graph.nodes.size()));
        }
        whole.size.width = right - left;
        translate(whole, {-left, 0});
        return whole;
    }

    const Layout& layOutPiece(const Diagram& piece)
    {
        if (const auto known = m_pieces.find(piece); known != m_pieces.end())
            return known->second;
        const bool modest = piece.nodes.size() + piece.edges.size() <= largestForDot;
        return m_pieces[piece] = modest ? layOutWithDot(piece) : layOutInRanks(piece);
    }

    const Graph& m_graph;
    Progress& m_progress;
    std::map<BodyKey, Part> m_bodies;
    std::map<Diagram, Layout> m_pieces;
    std::size_t m_placed = 0;
};

} // namespace

Layout layOut(const Graph& graph, Progress& progress)
{
    return Layouter(graph, progress).run();
}

} // namespace graphtune
