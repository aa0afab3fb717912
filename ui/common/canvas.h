#pragma once

#include <QWidget>

namespace graphtune {

/// A drawing that can be panned by dragging and zoomed with the wheel. Shift-dragging marks an area.
class Canvas : public QWidget {
    Q_OBJECT

public:
    Canvas();

    /// Shows all of the drawing, and keeps doing so when the widget is resized.
    void fit();
    void zoomBy(double factor);
    double zoom() const { return m_scale; }

    QPointF toWidget(QPointF point) const { return point * m_scale + m_origin; }
    QPointF toDrawing(QPointF point) const { return (point - m_origin) / m_scale; }

protected:
    /// Like fit(), but a long drawing starts at its top, at a size that can be read.
    void showStart();
    /// Pans, if need be, until `area` is in view.
    void reveal(const QRectF& area);

    /// Empty while there is nothing to draw.
    virtual QSizeF drawingSize() const = 0;
    virtual QString emptyText() const = 0;
    virtual void paintDrawing(QPainter& painter, const QRectF& visible) = 0;
    virtual QString tooltipAt(QPointF point) const = 0;
    virtual void clickedAt(QPointF point, Qt::KeyboardModifiers modifiers) = 0;
    virtual void areaMarked(const QRectF& /*area*/) {}

    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;

private:
    enum class Framing { Manual, Whole, Start };
    enum class Drag { None, Undecided, Pan, Mark };

    double fittingScale() const;
    void reframe(Framing framing);
    void zoomAround(QPointF anchor, double factor);

    double m_scale = 1;
    QPointF m_origin;
    Framing m_framing = Framing::Start;
    Drag m_drag = Drag::None;
    QPointF m_pressed;
    QPointF m_pointer;
};

} // namespace graphtune
