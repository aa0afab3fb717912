#pragma once

#include "core/model/geometry.h"

#include <algorithm>

namespace graphtune {

/// Two points: the ends of a line, or the corners of a box.
struct Segment {
    Point from;
    Point to;
    std::uint32_t id = 0;
};

/// Finds the segments in an area, at a cost that depends on the area's size in pixels and not on how many there are.
class SegmentIndex {
public:
    SegmentIndex() = default;
    explicit SegmentIndex(std::vector<Segment> segments);

    /// Which segment stands for each cluster: the one whose id has the greatest weight.
    using Leaders = std::vector<std::uint32_t>;
    Leaders leadersBy(std::span<const float> weights) const;

    /// Of segments whose ends all lie within `grain` of each other, only one is visited.
    void visit(const Box& area, Size grain, const Leaders* leaders, const auto& visitor) const
    {
        if (!m_segments.empty())
            descend(1, 0, m_segments.size(), area, grain, leaders, visitor);
    }

private:
    static constexpr std::size_t leafSize = 4;

    /// The least and greatest of from.x, from.y, to.x and to.y.
    struct Cluster {
        std::array<double, 4> least;
        std::array<double, 4> most;
    };

    void build(std::size_t cluster, std::size_t first, std::size_t end);
    std::uint32_t lead(std::size_t cluster, std::size_t first, std::size_t end, std::span<const float> weights,
                       Leaders& leaders) const;

    static bool meets(const Box& area, Point least, Point most)
    {
        return most.x >= area.corner.x && least.x <= area.corner.x + area.size.width && most.y >= area.corner.y &&
               least.y <= area.corner.y + area.size.height;
    }

    void descend(std::size_t cluster, std::size_t first, std::size_t end, const Box& area, Size grain,
                 const Leaders* leaders, const auto& visitor) const
    {
        const auto& [least, most] = m_clusters[cluster];
        if (!meets(area, {std::min(least[0], least[2]), std::min(least[1], least[3])},
                   {std::max(most[0], most[2]), std::max(most[1], most[3])}))
            return;
        if (std::max(most[0] - least[0], most[2] - least[2]) < grain.width &&
            std::max(most[1] - least[1], most[3] - least[3]) < grain.height) {
            visitor(m_segments[leaders ? (*leaders)[cluster] : first]);
        } else if (end - first <= leafSize) {
            for (const auto& each : std::span(m_segments).subspan(first, end - first))
                if (meets(area, {std::min(each.from.x, each.to.x), std::min(each.from.y, each.to.y)},
                          {std::max(each.from.x, each.to.x), std::max(each.from.y, each.to.y)}))
                    visitor(each);
        } else {
            descend(2 * cluster, first, (first + end) / 2, area, grain, leaders, visitor);
            descend(2 * cluster + 1, (first + end) / 2, end, area, grain, leaders, visitor);
        }
    }

    std::vector<Segment> m_segments;
    std::vector<Cluster> m_clusters; ///< A binary tree from 1, in which each halves its parent's segments.
};

} // namespace graphtune
