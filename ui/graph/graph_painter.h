#pragma once

#include "core/graph/edits.h"
#include "ui/common/geometry.h"

#include <QPainter>

namespace graphtune {

struct GraphMarks {
    std::span<const NodeId> selection; ///< In ascending order.
    const Edits& edits;
    std::optional<NodeId> errorNode;
};

/// Draws the part of a laid-out graph that lies in `visible`, in layout coordinates, with less detail when small.
void paintGraph(QPainter& painter, const Graph& graph, const Layout& layout, const GraphMarks& marks,
                const QRectF& visible);

} // namespace graphtune
