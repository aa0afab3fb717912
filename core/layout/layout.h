#pragma once

#include "core/base/progress.h"
#include "core/model/geometry.h"

namespace graphtune {

enum class Direction { Down, Right };

/// The points that an edge passes. Between two of them it runs as legBetween() says.
using Waypoints = std::vector<Point>;

/// Boxes by node and waypoints by edge, inside a rectangle at the origin.
struct Layout {
    std::vector<Box> nodes;
    std::vector<Waypoints> edges;
    Size size;

    bool operator==(const Layout&) const = default;
};

constexpr double framePadding = 12;
/// Every edge ends with a straight part at least this long.
constexpr double arrowLength = 6;

/// A box to place. One that holds others becomes a frame around them, with a heading of its size.
struct Slot {
    Size size;
    std::optional<std::uint32_t> parent = {}; ///< It comes earlier.
    std::uint32_t body = 0;
};

/// No boxes overlap, and no edge runs through one. Edges join boxes of one body, and form no cycle.
Layout layOut(std::span<const Slot> slots, std::span<const Edge> edges, Direction direction, Progress& progress);

inline bool isStraight(Point from, Point to)
{
    return from.x == to.x || from.y == to.y;
}

/// A curve that leaves and arrives in the layout's direction, which is a straight line if isStraight().
inline std::array<Point, 4> legBetween(Point from, Point to, Direction direction)
{
    const Point middle{(from.x + to.x) / 2, (from.y + to.y) / 2};
    if (direction == Direction::Down)
        return {from, {from.x, middle.y}, {to.x, middle.y}, to};
    return {from, {middle.x, from.y}, {middle.x, to.y}, to};
}

} // namespace graphtune
