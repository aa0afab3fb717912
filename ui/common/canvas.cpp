#include "ui/common/canvas.h"

#include "ui/common/text.h"
#include "ui/common/theme.h"

#include <QApplication>
#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>

#include <cmath>

namespace graphtune {
namespace {

constexpr double margin = 18;
constexpr double largestFit = 1.25;
constexpr double largestScale = 4;
constexpr double smallestReadable = 0.55;
constexpr double comfortableScale = 0.9;

} // namespace

Canvas::Canvas()
{
    setFocusPolicy(Qt::StrongFocus);
    setMinimumSize(240, 160);
    setAttribute(Qt::WA_OpaquePaintEvent);
}

double Canvas::fittingScale() const
{
    const auto size = drawingSize().expandedTo({1, 1});
    return std::min({(width() - 2 * margin) / size.width(), (height() - 2 * margin) / size.height(), largestFit});
}

void Canvas::reframe(Framing framing)
{
    m_framing = framing;
    if (framing == Framing::Manual)
        return;
    const auto size = drawingSize();
    const bool fromTop = framing == Framing::Start && fittingScale() < smallestReadable;
    m_scale = fromTop ? std::clamp((width() - 2 * margin) / size.width(), smallestReadable, comfortableScale)
                      : fittingScale();
    const double spareHeight = (height() - size.height() * m_scale) / 2;
    m_origin = {(width() - size.width() * m_scale) / 2, std::max(spareHeight, margin)};
    update();
}

void Canvas::fit()
{
    reframe(Framing::Whole);
}

void Canvas::showStart()
{
    reframe(Framing::Start);
}

void Canvas::reveal(const QRectF& area)
{
    if (QRectF(rect()).contains(QRectF(toWidget(area.topLeft()), toWidget(area.bottomRight()))))
        return;
    m_framing = Framing::Manual;
    m_origin += QRectF(rect()).center() - toWidget(area.center());
    update();
}

void Canvas::zoomBy(double factor)
{
    zoomAround(QRectF(rect()).center(), factor);
}

void Canvas::zoomAround(QPointF anchor, double factor)
{
    const auto fixed = toDrawing(anchor);
    m_framing = Framing::Manual;
    m_scale = std::clamp(m_scale * factor, fittingScale() / 2, largestScale);
    m_origin = anchor - fixed * m_scale;
    update();
}

bool Canvas::event(QEvent* event)
{
    if (event->type() != QEvent::ToolTip)
        return QWidget::event(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    const auto text = tooltipAt(toDrawing(help->pos()));
    QToolTip::showText(help->globalPos(), text.isEmpty() ? text : plainTooltip(text), this);
    return true;
}

void Canvas::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(this);
    painter.fillRect(rect(), colour(Role::Canvas));
    if (drawingSize().isEmpty()) {
        painter.setPen(colour(Role::QuietText));
        painter.drawText(rect().adjusted(40, 0, -40, 0), Qt::AlignCenter | Qt::TextWordWrap, emptyText());
        return;
    }
    painter.save();
    painter.translate(m_origin);
    painter.scale(m_scale, m_scale);
    paintDrawing(painter, QRectF(toDrawing({0, 0}), toDrawing(QRectF(rect()).bottomRight())));
    painter.restore();
    if (m_drag == Drag::Mark) {
        auto ink = colour(Role::Selection);
        painter.setPen(ink);
        ink.setAlphaF(0.12F);
        painter.setBrush(ink);
        painter.drawRect(QRectF(m_pressed, m_pointer).normalized());
    }
}

void Canvas::resizeEvent(QResizeEvent* /*event*/)
{
    reframe(m_framing);
}

void Canvas::wheelEvent(QWheelEvent* event)
{
    constexpr double perEighthOfADegree = 1.0015;
    zoomAround(event->position(), std::pow(perEighthOfADegree, event->angleDelta().y()));
}

void Canvas::mousePressEvent(QMouseEvent* event)
{
    m_pressed = m_pointer = event->position();
    m_drag = event->button() == Qt::LeftButton ? Drag::Undecided : Drag::Pan;
}

void Canvas::mouseMoveEvent(QMouseEvent* event)
{
    if (m_drag == Drag::Undecided &&
        (event->position() - m_pressed).manhattanLength() >= QApplication::startDragDistance())
        m_drag = event->modifiers().testFlag(Qt::ShiftModifier) ? Drag::Mark : Drag::Pan;
    if (m_drag != Drag::Pan && m_drag != Drag::Mark)
        return;
    if (m_drag == Drag::Pan) {
        m_framing = Framing::Manual;
        m_origin += event->position() - m_pointer;
        setCursor(Qt::ClosedHandCursor);
    }
    m_pointer = event->position();
    update();
}

void Canvas::mouseReleaseEvent(QMouseEvent* event)
{
    const auto drag = std::exchange(m_drag, Drag::None);
    unsetCursor();
    update();
    if (drag == Drag::Undecided)
        clickedAt(toDrawing(event->position()), event->modifiers());
    else if (drag == Drag::Mark)
        areaMarked(QRectF(toDrawing(m_pressed), toDrawing(event->position())).normalized());
}

} // namespace graphtune
