#include "core/layout/layout.h"

#include "core/layout/layered/layered.h"

#include <algorithm>
#include <functional>
#include <ranges>
#include <utility>

namespace graphtune {
namespace {

/// Part of a diagram, with the way back to the whole.
struct Portion {
    Diagram diagram;
    std::vector<NodeId> nodes;
    std::vector<std::size_t> edges;
};

void translate(Layout& layout, Point offset)
{
    for (auto& box : layout.nodes)
        box.corner = {box.corner.x + offset.x, box.corner.y + offset.y};
    for (auto& waypoints : layout.edges)
        for (auto& point : waypoints)
            point = {point.x + offset.x, point.y + offset.y};
}

void transpose(Layout& layout)
{
    std::swap(layout.size.width, layout.size.height);
    for (auto& box : layout.nodes)
        box = {{box.corner.y, box.corner.x}, {box.size.height, box.size.width}};
    for (auto& waypoints : layout.edges)
        for (auto& point : waypoints)
            std::swap(point.x, point.y);
}

void place(Layout part, const Portion& origin, Point offset, Layout& whole)
{
    translate(part, offset);
    for (std::size_t at = 0; at < origin.nodes.size(); ++at)
        whole.nodes[origin.nodes[at]] = part.nodes[at];
    for (std::size_t at = 0; at < origin.edges.size(); ++at)
        whole.edges[origin.edges[at]] = std::move(part.edges[at]);
}

/// Splits at the nodes that every path crosses. Neighbouring pieces share that node: it is the last of one and the
/// first of the next, alone in its rank in both.
void forEachPiece(const Diagram& diagram, const std::function<void(const Portion&)>& visit)
{
    const auto order = Adjacency(diagram.nodes.size(), diagram.edges).order();
    std::vector<NodeId> position(order.size());
    for (NodeId at = 0; at < order.size(); ++at)
        position[order[at]] = at;
    // A sink reaches past the end, so that nothing after it counts as a bottleneck. Sources all come first.
    std::vector<NodeId> reach(order.size());
    for (const auto& edge : diagram.edges)
        reach[position[edge.from]] = std::max(reach[position[edge.from]], position[edge.to]);
    const auto incoming =
        groupedBy(order.size(), diagram.edges.size(), [&](std::size_t id) { return position[diagram.edges[id].to]; });
    Portion piece;
    NodeId first = 0;
    std::size_t farthest = 0;
    for (NodeId at = 0; at < order.size(); ++at) {
        piece.nodes.push_back(order[at]);
        piece.diagram.nodes.push_back(diagram.nodes[order[at]]);
        for (const auto id : incoming[at]) {
            piece.edges.push_back(id);
            piece.diagram.edges.push_back({position[diagram.edges[id].from] - first, at - first});
        }
        if ((at > first && farthest == at) || at + 1 == order.size()) {
            visit(piece);
            first = at;
            piece.nodes.assign(1, order[at]);
            piece.diagram.nodes.assign(1, diagram.nodes[order[at]]);
            piece.edges.clear();
            piece.diagram.edges.clear();
        }
        farthest = std::max<std::size_t>(farthest, reach[at] == 0 ? order.size() : reach[at]);
    }
}

class Layouter {
public:
    Layouter(std::span<const Slot> slots, std::span<const Edge> edges, Direction direction, Progress& progress)
        : m_slots(slots), m_edgeCount(edges.size()), m_direction(direction), m_effort(slots.size(), progress)
    {
        std::vector<NodeId> localId(slots.size());
        for (NodeId id = 0; id < slots.size(); ++id) {
            auto& body = bodyOf(id);
            localId[id] = static_cast<NodeId>(body.nodes.size());
            body.nodes.push_back(id);
        }
        for (std::size_t id = 0; id < edges.size(); ++id) {
            auto& body = bodyOf(edges[id].from);
            body.edges.push_back(id);
            body.diagram.edges.push_back({localId[edges[id].from], localId[edges[id].to]});
        }
    }

    /// Sizes go from the innermost bodies outwards, then positions from the outside in. A holder's bodies stand side
    /// by side, across the direction of their edges.
    Layout run()
    {
        const bool isDown = m_direction == Direction::Down;
        std::map<BodyKey, std::pair<Layout, double>> inner;
        std::map<std::optional<NodeId>, Size> content;
        for (auto& [key, body] : m_bodies | std::views::reverse) {
            for (const NodeId id : body.nodes) {
                const auto held = content.find(id);
                const auto size = held == content.end() ? m_slots[id].size : frameSize(id, upright(held->second));
                body.diagram.nodes.push_back(upright(size));
            }
            auto layout = layOutBody(body.diagram);
            auto& extent = content.try_emplace(key.first, Size{-nodeGap, 0}).first->second;
            extent = {extent.width + nodeGap + layout.size.width, std::max(extent.height, layout.size.height)};
            inner[key] = {std::move(layout), extent.width};
        }
        Layout whole{std::vector<Box>(m_slots.size()), std::vector<Waypoints>(m_edgeCount),
                     upright(content[std::nullopt])};
        for (const auto& [key, body] : m_bodies) {
            auto& [layout, fromEnd] = inner[key];
            const double across = content[key.first].width - fromEnd;
            Point offset = isDown ? Point{across, 0} : Point{0, across};
            if (!isDown)
                transpose(layout);
            if (key.first) {
                const auto& frame = whole.nodes[*key.first];
                offset.x += frame.corner.x + (frame.size.width - upright(content[key.first]).width) / 2;
                offset.y += frame.corner.y + m_slots[*key.first].size.height + framePadding / 2;
            }
            place(std::move(layout), body, offset, whole);
        }
        return whole;
    }

private:
    using BodyKey = std::pair<std::optional<NodeId>, std::uint32_t>;

    /// Pieces are always laid out downwards. This turns a size to that, or back.
    Size upright(Size size) const { return m_direction == Direction::Down ? size : Size{size.height, size.width}; }

    Size frameSize(NodeId id, Size content) const
    {
        const auto heading = m_slots[id].size;
        return {std::max(content.width, heading.width) + 2 * framePadding,
                content.height + heading.height + 1.5 * framePadding};
    }

    Portion& bodyOf(NodeId id) { return m_bodies[{m_slots[id].parent, m_slots[id].parent ? m_slots[id].body : 0}]; }

    Layout layOutBody(const Diagram& diagram)
    {
        Layout whole{std::vector<Box>(diagram.nodes.size()), std::vector<Waypoints>(diagram.edges.size()), {}};
        double left = 0;
        double right = 0;
        bool isFirst = true;
        forEachPiece(diagram, [&](const Portion& piece) {
            auto layout = layOutPiece(piece.diagram);
            Point offset;
            if (!std::exchange(isFirst, false)) {
                const auto& shared = whole.nodes[piece.nodes[0]].corner;
                offset = {shared.x - layout.nodes[0].corner.x, shared.y - layout.nodes[0].corner.y};
            }
            left = std::min(left, offset.x);
            right = std::max(right, offset.x + layout.size.width);
            whole.size.height = offset.y + layout.size.height;
            place(std::move(layout), piece, offset, whole);
            m_effort.finishPiece(piece.nodes.size() - 1);
        });
        whole.size.width = right - left;
        translate(whole, {-left, 0});
        return whole;
    }

    Layout layOutPiece(const Diagram& piece)
    {
        if (const auto known = m_pieces.find(piece); known != m_pieces.end())
            return known->second;
        auto layout = layOutInLayers(piece, m_effort);
        // One that is more than half of the whole cannot come again, and where thousands differ, few do.
        constexpr std::size_t mostKept = 1000;
        if (2 * piece.nodes.size() <= m_slots.size() + 1 && m_pieces.size() < mostKept)
            m_pieces[piece] = layout;
        return layout;
    }

    std::span<const Slot> m_slots;
    std::size_t m_edgeCount;
    Direction m_direction;
    LayoutEffort m_effort;
    std::map<BodyKey, Portion> m_bodies;
    std::map<Diagram, Layout> m_pieces;
};

} // namespace

Layout layOut(std::span<const Slot> slots, std::span<const Edge> edges, Direction direction, Progress& progress)
{
    return Layouter(slots, edges, direction, progress).run();
}

} // namespace graphtune
