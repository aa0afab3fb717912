#pragma once

#include "ui/common/canvas.h"
#include "ui/graph/graph_state.h"

namespace graphtune {

/// The whole graph in a corner of its view, while some of it is out of sight. Dragging in it moves the view.
class Minimap : public QWidget {
public:
    Minimap(GraphState& state, Canvas& view);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;

private:
    void follow();
    QTransform fromDrawing() const;

    GraphState& m_state;
    Canvas& m_view;
    QPixmap m_picture;
};

} // namespace graphtune
