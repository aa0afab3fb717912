#pragma once

#include "core/model/graph.h"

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

} // namespace graphtune
