#pragma once

#include "ui/graph/graph_state.h"

#include <QWidget>

namespace graphtune {

/// When each node of one launch ran, by stream, in the graph's colours. The wheel zooms and dragging pans.
class LaunchChart : public QWidget {
public:
    explicit LaunchChart(GraphState& state);

    void setLaunch(const NodeTimes* launch);
    /// Of the node's first run; empty if it did not run.
    QRectF spanRect(NodeId node) const;

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;

private:
    /// Spans that do not overlap, in order. A stream takes more than one where its work does.
    struct Lane {
        std::uint32_t stream = 0;
        std::vector<NodeSpan> spans;
    };

    QRectF plotRect() const;
    double xOf(double nanoseconds) const;
    double timeAt(double x) const;
    QRectF rectOf(const NodeSpan& span, std::size_t lane) const;
    const NodeSpan* spanAt(QPointF point) const;
    void showRange(double from, double length);
    void revealSelection();
    void paintAxis(QPainter& painter) const;
    void paintLane(QPainter& painter, std::size_t lane) const;

    GraphState& m_state;
    std::vector<Lane> m_lanes;
    double m_total = 1;
    double m_from = 0;
    double m_shown = 1;
    double m_pressedAt = 0;
    double m_pressedFrom = 0;
    bool m_isClick = false;
};

} // namespace graphtune
