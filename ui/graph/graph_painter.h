#pragma once

#include "ui/common/geometry.h"
#include "ui/graph/look.h"

#include <QPainter>

namespace graphtune {

/// Draws what lies in `area`, in layout coordinates, with as much detail as the painter's scale leaves room for.
void paintGraph(QPainter& painter, const Look& look, const QRectF& area);

/// All of it, in full detail and without the window's controls. Throws Cancelled.
void printGraph(QPainter& painter, const Look& look, Progress& progress);

/// Returns the width that it takes. With no painter, it only measures.
double paintLegend(QPainter* painter, const QFontMetricsF& metrics, const Look& look, const QRectF& area);

/// The parts of a group's heading that open or close it, and that choose between one repeat and all.
QRectF toggleRect(const QRectF& heading);
QRectF badgeRect(const QRectF& heading, const NodeGroup& group);

} // namespace graphtune
