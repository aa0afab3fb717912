#pragma once

#include "ui/common/canvas.h"
#include "ui/topology/machine.h"

namespace graphtune {

/// From each row's GPU to each column's, as a heat map with the values in it where they fit.
class MatrixView : public Canvas {
    Q_OBJECT

public:
    explicit MatrixView(Machine& machine);

    /// With none, it shows the kind of connection.
    void setMetric(std::optional<Metric> metric);
    QString cellText(GpuPair pair) const;
    /// In the widget's coordinates.
    QPointF centreOf(GpuPair pair) const;

protected:
    QSizeF drawingSize() const override;
    QString emptyText() const override { return "A matrix takes two GPUs or more."; }
    void paintDrawing(QPainter& painter, const QRectF& visible) override;
    QString tooltipAt(QPointF point) const override;
    void clickedAt(QPointF point, Qt::KeyboardModifiers modifiers) override;

private:
    QRectF cellRect(GpuPair pair) const;
    std::optional<GpuPair> cellAt(QPointF point) const;
    QColor cellColour(GpuPair pair) const;
    void paintHeadings(QPainter& painter) const;
    /// How many GPUs share one heading, so that headings stay readable on a large machine.
    std::size_t headingStride() const;
    QSizeF headingSize() const;

    Machine& m_machine;
    std::optional<Metric> m_metric;
    double m_largest = 0;
};

} // namespace graphtune
