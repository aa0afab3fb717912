#pragma once

#include "ui/common/geometry.h"
#include "ui/graph/look.h"

#include <QPainter>

namespace graphtune {

/// Plain boxes, and straight lines if `withEdges`. The painter's scale can differ between the axes.
void paintOverview(QPainter& painter, const Look& look, const QRectF& area, bool withEdges);

/// Every straight leg in the area, and of the curves no more than it takes to fill it with ink. With no grain, all.
std::vector<Segment> legsIn(const SegmentIndex& index, const QRectF& area, Size grain);

/// The part of a curved leg that lies in the area, in straight steps.
QPolygonF curveWithin(const QRectF& area, const Segment& leg, Direction direction);

Box toBox(const QRectF& rect);
QPointF clampedTo(const QRectF& area, Point point);

} // namespace graphtune
