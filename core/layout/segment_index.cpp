#include "core/layout/segment_index.h"

#include <bit>

namespace graphtune {
namespace {

std::array<double, 4> coordinatesOf(const Segment& segment)
{
    return {segment.from.x, segment.from.y, segment.to.x, segment.to.y};
}

} // namespace

SegmentIndex::SegmentIndex(std::vector<Segment> segments)
    : m_segments(std::move(segments)), m_clusters(2 * std::bit_ceil((m_segments.size() + leafSize - 1) / leafSize))
{
    if (!m_segments.empty())
        build(1, 0, m_segments.size());
}

void SegmentIndex::build(std::size_t cluster, std::size_t first, std::size_t end)
{
    const auto members = std::span(m_segments).subspan(first, end - first);
    auto least = coordinatesOf(members[0]);
    auto most = least;
    for (const auto& segment : members) {
        const auto coordinates = coordinatesOf(segment);
        for (std::size_t axis = 0; axis < coordinates.size(); ++axis) {
            least[axis] = std::min(least[axis], coordinates[axis]);
            most[axis] = std::max(most[axis], coordinates[axis]);
        }
    }
    m_clusters[cluster] = {least, most};
    if (members.size() <= leafSize)
        return;
    const auto widest = std::ranges::max({0U, 1U, 2U, 3U}, {}, [&](unsigned axis) { return most[axis] - least[axis]; });
    const auto middle = (first + end) / 2;
    const auto point = widest < 2 ? &Segment::from : &Segment::to;
    const auto along = widest % 2 == 0 ? &Point::x : &Point::y;
    std::ranges::nth_element(members, members.begin() + static_cast<std::ptrdiff_t>(middle - first), {},
                             [&](const Segment& segment) { return segment.*point.*along; });
    build(2 * cluster, first, middle);
    build(2 * cluster + 1, middle, end);
}

SegmentIndex::Leaders SegmentIndex::leadersBy(std::span<const float> weights) const
{
    Leaders leaders(m_clusters.size());
    if (!m_segments.empty())
        lead(1, 0, m_segments.size(), weights, leaders);
    return leaders;
}

std::uint32_t SegmentIndex::lead(std::size_t cluster, std::size_t first, std::size_t end,
                                 std::span<const float> weights, Leaders& leaders) const
{
    const auto heavier = [&](std::uint32_t one, std::uint32_t other) {
        return weights[m_segments[other].id] > weights[m_segments[one].id] ? other : one;
    };
    auto leader = static_cast<std::uint32_t>(first);
    if (end - first > leafSize)
        leader = heavier(lead(2 * cluster, first, (first + end) / 2, weights, leaders),
                         lead(2 * cluster + 1, (first + end) / 2, end, weights, leaders));
    else
        for (auto at = first; at < end; ++at)
            leader = heavier(leader, at);
    return leaders[cluster] = leader;
}

} // namespace graphtune
