#pragma once

#include "ui/common/canvas.h"
#include "ui/topology/machine.h"

#include <QImage>

namespace graphtune {

class DiagramView : public Canvas {
    Q_OBJECT

public:
    explicit DiagramView(Machine& machine);

    /// Of the GPU's first box, in the widget's coordinates.
    QPointF centreOf(std::size_t gpu) const;
    /// The whole diagram with the selection, at twice its size.
    QImage picture();

protected:
    QSizeF drawingSize() const override;
    QString emptyText() const override { return {}; }
    void paintDrawing(QPainter& painter, const QRectF& visible) override;
    QString tooltipAt(QPointF point) const override;
    void clickedAt(QPointF point, Qt::KeyboardModifiers modifiers) override;

private:
    std::optional<Part> partAt(QPointF point) const;

    Machine& m_machine;
};

} // namespace graphtune
