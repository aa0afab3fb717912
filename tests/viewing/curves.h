#pragma once

#include "core/base/text.h"
#include "core/layout/picture.h"

#include <cmath>

namespace graphtune::test {

/// An edge as it is drawn, in short straight steps.
struct DrawnEdge {
    std::string from;
    std::string to;
    std::vector<Point> points;

    void addCurve(std::span<const Point, 4> curve)
    {
        constexpr int steps = 7;
        for (int step = points.empty() ? 0 : 1; step <= steps; ++step) {
            const double t = static_cast<double>(step) / steps;
            const auto at = [&](double Point::* axis) {
                const auto on = [&](std::size_t first) {
                    return std::lerp(std::lerp(curve[first].*axis, curve[first + 1].*axis, t),
                                     std::lerp(curve[first + 1].*axis, curve[first + 2].*axis, t), t);
                };
                return std::lerp(on(0), on(1), t);
            };
            points.push_back({at(&Point::x), at(&Point::y)});
        }
    }
};

inline std::vector<DrawnEdge> drawnEdges(const Picture& picture)
{
    std::vector<DrawnEdge> edges;
    for (const auto& points : picture.layout.edges) {
        const auto& edge = picture.scene.edges[edges.size()];
        edges.push_back({std::to_string(edge.from), std::to_string(edge.to), {}});
        for (std::size_t at = 1; at < points.size(); ++at)
            edges.back().addCurve(legBetween(points[at - 1], points[at], picture.direction));
    }
    return edges;
}

/// From the output of `dot -Tplain`.
inline std::vector<DrawnEdge> drawnEdges(std::string plain)
{
    for (auto at = plain.find("\\\n"); at != std::string::npos; at = plain.find("\\\n", at))
        plain.erase(at, 2);
    std::vector<DrawnEdge> edges;
    for (const auto line : split(plain, "\n")) {
        const auto words = split(line, " ");
        if (words[0] != "edge")
            continue;
        edges.push_back({std::string(words[1]), std::string(words[2]), {}});
        std::vector<Point> points;
        for (std::size_t at = 4; std::ssize(points) < toInteger(words[3]); at += 2)
            points.push_back({leadingNumber(words[at]).value_or(0), leadingNumber(words[at + 1]).value_or(0)});
        for (std::size_t at = 0; at + 3 < points.size(); at += 3)
            edges.back().addCurve(std::span(points).subspan(at).first<4>());
    }
    return edges;
}

/// The places where two edges with no node in common cross.
inline std::size_t crossingsOf(const std::vector<DrawnEdge>& edges)
{
    std::vector<Segment> steps;
    for (std::uint32_t id = 0; id < edges.size(); ++id)
        for (std::size_t at = 1; at < edges[id].points.size(); ++at)
            steps.push_back({edges[id].points[at - 1], edges[id].points[at], id});
    // A point on the line counts as being to its right, so a crossing at the end of a step is counted once.
    const auto separates = [](const Segment& line, const Segment& other) {
        const auto isLeft = [&](Point point) {
            return (line.to.x - line.from.x) * (point.y - line.from.y) >
                   (line.to.y - line.from.y) * (point.x - line.from.x);
        };
        return isLeft(other.from) != isLeft(other.to);
    };
    const SegmentIndex index(steps);
    std::size_t crossings = 0;
    for (const auto& step : steps) {
        const Box area{{std::min(step.from.x, step.to.x), std::min(step.from.y, step.to.y)},
                       {std::abs(step.to.x - step.from.x), std::abs(step.to.y - step.from.y)}};
        index.visit(area, {}, nullptr, [&](const Segment& other) {
            const auto& one = edges[step.id];
            const auto& two = edges[other.id];
            if (other.id > step.id && separates(step, other) && separates(other, step) && one.from != two.from &&
                one.to != two.to && one.from != two.to && one.to != two.from)
                ++crossings;
        });
    }
    return crossings;
}

} // namespace graphtune::test
