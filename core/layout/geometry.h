#pragma once

#include "core/graph/graph.h"

namespace graphtune {

struct Point {
    double x = 0;
    double y = 0;

    auto operator<=>(const Point&) const = default;
};

struct Size {
    double width = 0;
    double height = 0;

    auto operator<=>(const Size&) const = default;
};

struct Box {
    Point corner; ///< Top left; y grows downwards.
    Size size;

    Point top() const { return {corner.x + size.width / 2, corner.y}; }
    Point bottom() const { return {corner.x + size.width / 2, corner.y + size.height}; }
    bool operator==(const Box&) const = default;
};

/// A cubic Bézier spline: a start, then three points per segment.
using Spline = std::vector<Point>;

/// Sized boxes and the edges between them, with no nesting.
struct Diagram {
    std::vector<Size> nodes;
    std::vector<Edge> edges;

    auto operator<=>(const Diagram&) const = default;
};

/// Boxes by node and splines by edge, inside a rectangle at the origin.
struct Layout {
    std::vector<Box> nodes;
    std::vector<Spline> edges;
    Size size;

    bool operator==(const Layout&) const = default;
};

constexpr double nodeGap = 18;
constexpr double rankGap = 26;

/// Leaves and arrives vertically.
inline Spline curveBetween(Point from, Point to)
{
    const double middle = (from.y + to.y) / 2;
    return {from, {from.x, middle}, {to.x, middle}, to};
}

inline void translate(Layout& layout, Point offset)
{
    for (auto& box : layout.nodes)
        box.corner = {box.corner.x + offset.x, box.corner.y + offset.y};
    for (auto& spline : layout.edges)
        for (auto& point : spline)
            point = {point.x + offset.x, point.y + offset.y};
}

} // namespace graphtune
