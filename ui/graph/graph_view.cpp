#include "ui/graph/graph_view.h"

#include "core/graph/labels.h"
#include "core/layout/layout.h"
#include "ui/common/text.h"
#include "ui/graph/graph_painter.h"

#include <QMouseEvent>

namespace graphtune {

GraphView::GraphView(Document& document) : m_document(document)
{
    setAccessibleName("Node graph");
    connect(&document, &Document::currentChanged, this, &GraphView::layOutCurrent);
    connect(&document, &Document::trialChanged, this, &GraphView::revealErrorNode);
    for (const auto signal : {&Document::selectionChanged, &Document::draftChanged, &Document::trialChanged})
        connect(&document, signal, this, qOverload<>(&QWidget::update));
    connect(&m_layoutJob, &Job::runningChanged, this, qOverload<>(&QWidget::update));
    connect(&m_layoutJob, &Job::failed, &document, &Document::problem);
    layOutCurrent();
}

void GraphView::layOutCurrent()
{
    m_layout.reset();
    m_revealed.reset();
    if (!m_document.current())
        return;
    m_layoutJob.start(
        "Laying out the graph",
        [shown = m_document.current()->graph](Progress& progress) { return layOut(*shown, progress); },
        [this](Layout layout) {
            m_layout = std::move(layout);
            showStart();
            revealErrorNode();
        });
}

std::span<const Box> GraphView::boxes() const
{
    return m_layout ? std::span(m_layout->nodes) : std::span<const Box>();
}

std::optional<NodeId> GraphView::errorNode() const
{
    const auto* trial = m_document.shownTrial();
    if (!trial || !trial->start.outcome.result)
        return std::nullopt;
    return trial->start.outcome.result->errorNode;
}

void GraphView::revealErrorNode()
{
    const auto node = errorNode();
    if (isLaidOut() && std::exchange(m_revealed, node) != node && node)
        reveal(toRect(boxes()[*node]));
}

QRectF GraphView::nodeRect(NodeId id) const
{
    const auto box = toRect(boxes()[id]);
    return {toWidget(box.topLeft()), toWidget(box.bottomRight())};
}

QSizeF GraphView::drawingSize() const
{
    return m_layout ? QSizeF(m_layout->size.width, m_layout->size.height) : QSizeF(0, 0);
}

QString GraphView::emptyText() const
{
    if (!m_document.current())
        return m_document.isLive() ? "Waiting for the program to make its first graph…" : "There is no graph to show.";
    if (m_layoutJob.isRunning())
        return {};
    return isLaidOut() ? "This graph has no nodes." : "The graph has not been laid out. Click here to try again.";
}

void GraphView::paintDrawing(QPainter& painter, const QRectF& visible)
{
    if (m_layout)
        paintGraph(painter, graph(), *m_layout, {m_document.selection(), m_document.draft(), errorNode()}, visible);
}

std::optional<NodeId> GraphView::nodeAt(QPointF point) const
{
    // From the end, where the innermost nodes are.
    for (auto id = static_cast<NodeId>(boxes().size()); id-- > 0;)
        if (toRect(boxes()[id]).contains(point))
            return id;
    return std::nullopt;
}

QString GraphView::tooltipAt(QPointF point) const
{
    const auto id = nodeAt(point);
    if (!id)
        return {};
    const auto& node = graph().nodes[*id];
    return qs(fmt::format("Node {}: {}", *id, node.name.empty() ? nodeTitle(node) : demangled(node.name)));
}

void GraphView::selectWhere(const std::function<bool(NodeId)>& wanted)
{
    std::vector<NodeId> nodes;
    for (NodeId id = 0; id < boxes().size(); ++id)
        if (wanted(id))
            nodes.push_back(id);
    m_document.select(std::move(nodes));
}

void GraphView::selectAllKernels()
{
    selectWhere([&](NodeId id) { return graph().nodes[id].kind == NodeKind::Kernel; });
}

void GraphView::clickedAt(QPointF point, Qt::KeyboardModifiers modifiers)
{
    if (!isLaidOut() && !m_layoutJob.isRunning())
        layOutCurrent();
    const auto hit = nodeAt(point);
    const bool extends = modifiers.testAnyFlags(Qt::ControlModifier | Qt::ShiftModifier);
    selectWhere(
        [&](NodeId id) { return (extends && std::ranges::binary_search(m_document.selection(), id)) != (hit == id); });
}

void GraphView::areaMarked(const QRectF& area)
{
    selectWhere([&](NodeId id) { return area.contains(toRect(boxes()[id]).center()); });
}

void GraphView::mouseDoubleClickEvent(QMouseEvent* event)
{
    if (const auto hit = nodeAt(toDrawing(event->position()))) {
        const auto& model = graph().nodes[*hit];
        selectWhere(
            [&](NodeId id) { return graph().nodes[id].kind == model.kind && graph().nodes[id].name == model.name; });
    }
}

void GraphView::keyPressEvent(QKeyEvent* event)
{
    if (event->key() == Qt::Key_Escape)
        m_document.select({});
    else if (event->key() == Qt::Key_Space)
        fit();
    else
        Canvas::keyPressEvent(event);
}

} // namespace graphtune
