#pragma once

#include "core/model/geometry.h"

#include <QPainterPath>

namespace graphtune {

inline QPointF toPoint(Point point)
{
    return {point.x, point.y};
}

inline QRectF toRect(const Box& box)
{
    return {box.corner.x, box.corner.y, box.size.width, box.size.height};
}

inline QPainterPath toPath(const Spline& spline)
{
    QPainterPath path(toPoint(spline[0]));
    for (std::size_t at = 1; at + 2 < spline.size(); at += 3)
        path.cubicTo(toPoint(spline[at]), toPoint(spline[at + 1]), toPoint(spline[at + 2]));
    return path;
}

} // namespace graphtune
