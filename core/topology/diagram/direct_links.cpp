// GPUs that are wired to each other: a ring for a full mesh, and two rows for anything sparser.

#include "core/topology/diagram/panels.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <set>

namespace graphtune {
namespace {

constexpr Size linkedGpuSize{74, 38};

struct Link {
    GpuPair pair;
    Ink ink;
    double strength; ///< In links; 1 where that is unknown.
    std::string label;
};

std::vector<Link> directLinks(const Topology& topology)
{
    std::vector<bool> onFabric;
    onFabric.reserve(topology.gpus.size());
    for (std::size_t gpu = 0; gpu < topology.gpus.size(); ++gpu)
        onFabric.push_back(isOnFabric(topology, gpu));
    std::vector<Link> links;
    for (const auto pair : topology.pairs()) {
        const auto& connection = topology.between(pair);
        if (connection.kind != LinkKind::Xgmi && (connection.kind != LinkKind::NvLink || onFabric[pair.from]))
            continue;
        const auto count = valueOf(connection.metrics, Metric::Links);
        const auto nominal = valueOf(connection.metrics, Metric::Nominal);
        links.push_back({pair, connection.kind == LinkKind::Xgmi ? Ink::Xgmi : Ink::NvLink, count.value_or(1),
                         count     ? (*count > 1 ? fmt::format("×{:.0f}", *count) : "")
                         : nominal ? formatMetric(Metric::Nominal, *nominal)
                                   : ""});
    }
    return links;
}

Stroke strokeFor(const Link& link, Spline spline, double labelShare)
{
    const auto along = [&](double Point::* axis) {
        const double t = labelShare;
        const double u = 1 - t;
        return u * u * u * spline[0].*axis + 3 * u * u * t * spline[1].*axis + 3 * u * t * t * spline[2].*axis +
               t * t * t * spline[3].*axis;
    };
    const Point labelAt{along(&Point::x), along(&Point::y)};
    return {std::move(spline),
            link.ink,
            std::min(1.8 * link.strength, 8.0),
            {Part::Kind::Gpu, link.pair.from},
            {Part::Kind::Gpu, link.pair.to},
            link.label,
            labelAt};
}

Point centreOf(const Box& box)
{
    return {box.top().x, box.corner.y + box.size.height / 2};
}

TopologyDiagram drawRing(const Topology& topology, const std::vector<std::vector<std::size_t>>& groups,
                         std::vector<Link> links, std::size_t count)
{
    const Size radius{28.0 * static_cast<double>(count), 15.5 * static_cast<double>(count)};
    TopologyDiagram diagram;
    diagram.size = {2 * radius.width + linkedGpuSize.width, 2 * radius.height + linkedGpuSize.height};
    std::map<std::size_t, Point> centres;
    for (const auto& group : groups) {
        for (const auto gpu : group) {
            const double angle =
                2 * std::numbers::pi * (static_cast<double>(centres.size()) + 0.5) / static_cast<double>(count);
            const Box box{{radius.width * (1 - std::sin(angle)), radius.height * (1 - std::cos(angle))}, linkedGpuSize};
            centres[gpu] = centreOf(box);
            auto& shape = diagram.shapes.emplace_back(gpuShape(topology, gpu, box));
            if (const auto numa = topology.gpus[gpu].place.numa; numa && shape.detail.empty())
                shape.detail = topology.numaLabel(*numa);
        }
    }
    // So many labels would hide the mesh; the matrix has the numbers.
    for (auto& link : links) {
        link.label.clear();
        diagram.strokes.push_back(strokeFor(link, polyline({centres[link.pair.from], centres[link.pair.to]}), 0.3));
    }
    return diagram;
}

/// Slots run down each column, then on to the next.
class Rows {
public:
    Rows(const std::vector<std::vector<std::size_t>>& groups, const std::vector<Link>& links) : m_links(links)
    {
        for (const auto& group : groups) {
            m_groupStarts.push_back(m_slots);
            for (const auto gpu : group)
                m_slotOf[gpu] = m_slots++;
            m_slots += m_slots % 2;
        }
        m_groupStarts.push_back(m_slots);
        constexpr std::size_t mostToRearrange = 24;
        while (m_slotOf.size() <= mostToRearrange &&
               std::ranges::any_of(groups, [&](const auto& group) { return improve(group); })) {
        }
    }

    TopologyDiagram draw(const Topology& topology) const
    {
        constexpr double pitch = 150;
        constexpr double rowGap = 92;
        constexpr double margin = 14;
        double rise = margin;
        for (const auto& link : m_links)
            rise = std::max(rise, arcHeight(link) * 0.75 + margin);
        const auto boxAt = [&](std::size_t slot) {
            const std::size_t column = slot / 2;
            return Box{{pitch * static_cast<double>(column) + 2 * margin,
                        rise + (slot % 2 == 0 ? 0 : linkedGpuSize.height + rowGap)},
                       linkedGpuSize};
        };
        TopologyDiagram diagram;
        diagram.size = {boxAt(m_slots - 1).corner.x + linkedGpuSize.width + 2 * margin, boxAt(1).bottom().y + rise};
        for (const auto& [gpu, slot] : m_slotOf) {
            diagram.shapes.push_back(gpuShape(topology, gpu, boxAt(slot)));
            const auto group = std::ranges::find(m_groupStarts, slot);
            if (const auto numa = topology.gpus[gpu].place.numa; numa && group != m_groupStarts.end()) {
                const double left = boxAt(slot).corner.x - 2 * margin;
                const Box frame{{left, -margin},
                                {boxAt(group[1] - 1).corner.x + linkedGpuSize.width + 2 * margin - left,
                                 diagram.size.height + margin}};
                diagram.shapes.push_back({frame, Ink::Cpu, topology.numaLabel(*numa), "", std::nullopt, true});
            }
        }
        for (const auto& link : m_links) {
            const auto [first, second] = std::minmax({m_slotOf.at(link.pair.from), m_slotOf.at(link.pair.to)});
            const auto a = boxAt(first);
            const auto b = boxAt(second);
            const bool startsAbove = first % 2 == 0;
            if (const double height = arcHeight(link); height > 0) {
                const auto from = startsAbove ? a.top() : a.bottom();
                const auto to = startsAbove ? b.top() : b.bottom();
                const double peak = from.y + (startsAbove ? -height : height);
                diagram.strokes.push_back(strokeFor(link, {from, {from.x + 20, peak}, {to.x - 20, peak}, to}, 0.5));
            } else if (first % 2 == second % 2) {
                diagram.strokes.push_back(strokeFor(link, polyline({centreOf(a), centreOf(b)}), 0.5));
            } else {
                diagram.strokes.push_back(
                    strokeFor(link, polyline({startsAbove ? a.bottom() : a.top(), startsAbove ? b.top() : b.bottom()}),
                              first / 2 == second / 2 ? 0.5 : 0.35));
            }
        }
        TopologyDiagram shifted;
        place(shifted, std::move(diagram), {0, margin});
        return shifted;
    }

private:
    /// Columns apart, and whether in the same row.
    std::pair<double, bool> span(const Link& link) const
    {
        const auto [first, second] = std::minmax({m_slotOf.at(link.pair.from), m_slotOf.at(link.pair.to)});
        const std::size_t columns = second / 2 - first / 2;
        return {static_cast<double>(columns), first % 2 == second % 2};
    }

    double arcHeight(const Link& link) const
    {
        const auto [columns, sameRow] = span(link);
        return sameRow && columns > 1 ? std::min(14 + 14 * columns, 120.0) : 0;
    }

    double cost() const
    {
        double total = 0;
        for (const auto& link : m_links) {
            const auto [columns, sameRow] = span(link);
            // Long diagonals are the hardest to follow, and the widest links read best upright.
            total += (sameRow ? columns + 0.2 : columns * columns * 1.3) + 0.05 * link.strength * columns;
        }
        return total;
    }

    /// Makes the first swap within a NUMA node that shortens the links.
    bool improve(const std::vector<std::size_t>& group)
    {
        const double before = cost();
        for (const auto a : group) {
            for (const auto b : group) {
                std::swap(m_slotOf[a], m_slotOf[b]);
                if (cost() < before - 1e-9)
                    return true;
                std::swap(m_slotOf[a], m_slotOf[b]);
            }
        }
        return false;
    }

    const std::vector<Link>& m_links;
    std::map<std::size_t, std::size_t> m_slotOf;
    std::vector<std::size_t> m_groupStarts;
    std::size_t m_slots = 0;
};

} // namespace

TopologyDiagram drawDirectLinks(const Topology& topology)
{
    const auto links = directLinks(topology);
    std::set<std::size_t> linked;
    for (const auto& link : links)
        linked.insert({link.pair.from, link.pair.to});
    if (links.empty())
        return {};
    const auto groups = groupedByNuma(topology, {linked.begin(), linked.end()});
    const bool isFullMesh = linked.size() > 4 && links.size() == linked.size() * (linked.size() - 1) / 2;
    return isFullMesh ? drawRing(topology, groups, links, linked.size()) : Rows(groups, links).draw(topology);
}

} // namespace graphtune
