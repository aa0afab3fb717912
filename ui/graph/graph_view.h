#pragma once

#include "core/layout/geometry.h"
#include "ui/common/canvas.h"
#include "ui/common/job.h"
#include "ui/document/document.h"

namespace graphtune {

/// The current graph, laid out in the background.
class GraphView : public Canvas {
    Q_OBJECT

public:
    explicit GraphView(Document& document);

    Job& layoutJob() { return m_layoutJob; }
    bool isLaidOut() const { return m_layout.has_value(); }

    /// In the widget's coordinates, once laid out.
    QRectF nodeRect(NodeId id) const;
    std::optional<NodeId> errorNode() const;

    void selectAllKernels();

protected:
    QSizeF drawingSize() const override;
    QString emptyText() const override;
    void paintDrawing(QPainter& painter, const QRectF& visible) override;
    QString tooltipAt(QPointF point) const override;
    void clickedAt(QPointF point, Qt::KeyboardModifiers modifiers) override;
    void areaMarked(const QRectF& area) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    const Graph& graph() const { return *m_document.current()->graph; }
    std::span<const Box> boxes() const;
    void layOutCurrent();
    void revealErrorNode();
    std::optional<NodeId> nodeAt(QPointF point) const;
    void selectWhere(const std::function<bool(NodeId)>& wanted);

    Document& m_document;
    Job m_layoutJob;
    std::optional<Layout> m_layout;
    std::optional<NodeId> m_revealed;
};

} // namespace graphtune
