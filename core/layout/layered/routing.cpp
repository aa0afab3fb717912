#include "core/layout/layered/layered.h"

#include <algorithm>
#include <cmath>
#include <queue>

namespace graphtune {
namespace {

class Router {
public:
    Router(const Diagram& diagram, const Layers& layers, std::span<const double> centres)
        : m_diagram(diagram), m_layers(layers), m_x(centres.begin(), centres.end()), m_bands(layers.rows.size()),
          m_isOnBus(layers.links.size())
    {
        double left = m_x[0];
        for (NodeId vertex = 0; vertex < m_x.size(); ++vertex)
            left = std::min(left, std::floor(m_x[vertex] - layers.width[vertex] / 2));
        for (NodeId vertex = 0; vertex < m_x.size(); ++vertex) {
            m_x[vertex] -= left;
            m_layout.size.width = std::max(m_layout.size.width, std::ceil(m_x[vertex] + layers.width[vertex] / 2));
        }
    }

    Layout run()
    {
        stackBands();
        for (NodeId node = 0; node < m_layers.nodeCount; ++node) {
            const auto size = m_diagram.nodes[node];
            m_layout.nodes.push_back({{m_x[node] - size.width / 2, bandOf(node).top}, size});
        }
        m_layout.edges.resize(m_diagram.edges.size());
        for (std::size_t id = 0; id < m_diagram.edges.size(); ++id)
            if (m_layers.firstLink[id])
                followLinks(id);
        routeDownTheSide();
        return std::move(m_layout);
    }

private:
    struct Band {
        double top = 0;
        double bottom = 0;
    };

    const Band& bandOf(NodeId vertex) const { return m_bands[m_layers.rank[vertex]]; }

    /// A gap is deeper the farther its links have to go sideways.
    void stackBands()
    {
        const auto& links = m_layers.links;
        const auto linksFrom =
            groupedBy(m_bands.size(), links.size(), [&](std::size_t id) { return m_layers.rank[links[id].from]; });
        double top = 0;
        for (std::size_t rank = 0; rank < m_bands.size(); ++rank) {
            double height = 0;
            for (const NodeId vertex : m_layers.rows[rank])
                height = std::max(height, m_layers.isNode(vertex) ? m_diagram.nodes[vertex].height : 0);
            findBuses(linksFrom[rank]);
            double farthest = 0;
            for (const auto id : linksFrom[rank])
                farthest = std::max(farthest, m_isOnBus[id] ? 150 : std::abs(m_x[links[id].from] - m_x[links[id].to]));
            m_bands[rank] = {top, top + height};
            top += height + rankGap + 2 * std::round(std::min(farthest / 14, 60.0));
        }
        m_layout.size.height = m_bands.back().bottom;
    }

    /// A wide fork or join shares one line across the gap, if no other link ends along it.
    void findBuses(std::span<const std::uint32_t> inGap)
    {
        constexpr std::size_t leastFan = 8;
        if (inGap.size() < leastFan)
            return;
        std::vector<double> ends;
        std::map<NodeId, std::vector<std::uint32_t>> fans;
        for (const auto id : inGap) {
            const auto& [from, to, kind] = m_layers.links[id];
            ends.insert(ends.end(), {m_x[from], m_x[to]});
            if (m_layers.neighbours.after[from].size() >= leastFan)
                fans[from].push_back(id);
            if (m_layers.neighbours.before[to].size() >= leastFan)
                fans[to].push_back(id);
        }
        if (!fans.empty())
            std::ranges::sort(ends);
        for (const auto& [hub, fan] : fans) {
            double left = m_x[hub];
            double right = left;
            for (const auto id : fan) {
                left = std::min({left, m_x[m_layers.links[id].from], m_x[m_layers.links[id].to]});
                right = std::max({right, m_x[m_layers.links[id].from], m_x[m_layers.links[id].to]});
            }
            if (std::ranges::upper_bound(ends, right) - std::ranges::lower_bound(ends, left) == 2 * std::ssize(fan))
                for (const auto id : fan)
                    m_isOnBus[id] = true;
        }
    }

    static void extend(Waypoints& points, Point next)
    {
        if (points.size() > 1 && points.back().x == next.x && points[points.size() - 2].x == next.x)
            points.back() = next;
        else if (points.back() != next)
            points.push_back(next);
    }

    void followLinks(std::size_t id)
    {
        const auto& edge = m_diagram.edges[id];
        auto& points = m_layout.edges[id] = {m_layout.nodes[edge.from].bottom()};
        for (auto at = *m_layers.firstLink[id];; ++at) {
            const auto& [from, to, kind] = m_layers.links[at];
            extend(points, {m_x[from], bandOf(from).bottom});
            if (m_isOnBus[at]) {
                const double bus = (bandOf(from).bottom + bandOf(to).top - arrowLength) / 2;
                extend(points, {m_x[from], bus});
                extend(points, {m_x[to], bus});
            }
            extend(points, {m_x[to], bandOf(to).top - arrowLength});
            extend(points, {m_x[to], bandOf(to).top});
            if (to == edge.to)
                return;
        }
    }

    /// On tracks to the right of everything. Edges from one node, or to one, share a track.
    void routeDownTheSide()
    {
        const auto& edges = m_diagram.edges;
        std::vector<std::size_t> aside;
        std::vector<std::array<std::size_t, 2>> degree(m_layers.nodeCount);
        for (std::size_t id = 0; id < edges.size(); ++id) {
            if (!m_layers.firstLink[id]) {
                aside.push_back(id);
                ++degree[edges[id].from][0];
                ++degree[edges[id].to][1];
            }
        }
        std::ranges::stable_sort(aside, {}, [&](std::size_t id) { return m_layers.rank[edges[id].from]; });
        const auto bundleOf = [&](std::size_t id) {
            const auto& [from, to, kind] = edges[id];
            return degree[from][0] >= degree[to][1] ? 2 * from : 2 * to + 1;
        };
        std::map<NodeId, std::pair<std::uint32_t, std::optional<double>>> bundles; // Its last rank, and its track.
        for (const auto id : aside)
            bundles[bundleOf(id)].first = std::max(bundles[bundleOf(id)].first, m_layers.rank[edges[id].to]);

        constexpr double clearance = 5;
        using Track = std::pair<std::uint32_t, double>;
        std::priority_queue<Track, std::vector<Track>, std::greater<>> tracks;
        for (const auto id : aside) {
            const auto& [from, to, kind] = edges[id];
            auto& [lastRank, x] = bundles[bundleOf(id)];
            if (!x) {
                const bool isFree = !tracks.empty() && tracks.top().first <= m_layers.rank[from];
                x = isFree ? tracks.top().second : m_layout.size.width += nodeGap / 2;
                if (isFree)
                    tracks.pop();
                tracks.emplace(lastRank, *x);
            }
            const double out = bandOf(from).bottom + clearance;
            const double in = bandOf(to).top - 2 * clearance;
            m_layout.edges[id] = {m_layout.nodes[from].bottom(), {m_x[from], out}, {*x, out}, {*x, in}, {m_x[to], in},
                                  m_layout.nodes[to].top()};
        }
    }

    const Diagram& m_diagram;
    const Layers& m_layers;
    std::vector<double> m_x;
    std::vector<Band> m_bands;
    std::vector<bool> m_isOnBus; ///< By link.
    Layout m_layout;
};

} // namespace

Layout routeEdges(const Diagram& diagram, const Layers& layers, std::span<const double> centres)
{
    return Router(diagram, layers, centres).run();
}

} // namespace graphtune
