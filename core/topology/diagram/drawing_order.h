#pragma once

#include "core/topology/diagram/diagram.h"

#include <variant>

namespace graphtune {

struct Plate {
    Box box;
    Ink ink;
    double fill; ///< The share of ink on the background.
    bool hasBorder;
    std::optional<Part> part = {};
};

struct Lettering {
    Point at; ///< On its middle line.
    std::string text;
    Ink ink;
    bool isTitle;
    bool isCentred;
};

using DrawingItem = std::variant<const Stroke*, Plate, Lettering>;

/// The diagram from back to front, as the three things that a renderer has to draw.
std::vector<DrawingItem> drawingOrder(const TopologyDiagram& diagram);

} // namespace graphtune
