#pragma once

#include "core/graph/edits.h"
#include "core/layout/geometry.h"

#include <QPainter>

namespace graphtune {

inline QRectF toRect(const Box& box)
{
    return {box.corner.x, box.corner.y, box.size.width, box.size.height};
}

struct GraphMarks {
    std::span<const NodeId> selection; ///< In ascending order.
    const Edits& edits;
    std::optional<NodeId> errorNode;
};

/// Draws the part of a laid-out graph that lies in `visible`, in layout coordinates, with less detail when small.
void paintGraph(QPainter& painter, const Graph& graph, const Layout& layout, const GraphMarks& marks,
                const QRectF& visible);

} // namespace graphtune
