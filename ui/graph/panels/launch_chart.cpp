#include "ui/graph/panels/launch_chart.h"

#include "core/base/text.h"
#include "ui/common/text.h"

#include <QApplication>
#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>

#include <cmath>

namespace graphtune {
namespace {

double startOf(const NodeSpan& span)
{
    return static_cast<double>(span.start);
}

double finishOf(const NodeSpan& span)
{
    return startOf(span) + static_cast<double>(span.nanoseconds);
}

} // namespace

LaunchChart::LaunchChart(GraphState& state) : m_state(state)
{
    setObjectName("launchChart");
    setAccessibleName("Timeline of one launch");
    setMinimumHeight(60);
    connect(&state, &GraphState::lookChanged, this, qOverload<>(&QWidget::update));
    connect(&state.document(), &Document::selectionChanged, this, &LaunchChart::revealSelection);
}

void LaunchChart::setLaunch(const NodeTimes* launch)
{
    const bool showedAll = m_shown >= m_total || !launch;
    auto spans = launch ? launch->spans : std::vector<NodeSpan>();
    std::ranges::stable_sort(spans, {}, [](const NodeSpan& span) { return std::pair(span.stream, span.start); });
    m_lanes.clear();
    // Older traces round to a microsecond, which makes neighbours seem to overlap.
    constexpr double rounding = 1000;
    constexpr std::size_t mostForAStream = 16;
    for (std::size_t first = 0; const auto& span : spans) {
        if (m_lanes.empty() || m_lanes.back().stream != span.stream)
            first = m_lanes.size();
        const auto own = std::span(m_lanes).subspan(first);
        const auto lane = std::ranges::find_if(own, [&](const Lane& each) {
            const auto& last = each.spans.back();
            return finishOf(last) <= startOf(span) + rounding && finishOf(last) <= finishOf(span);
        });
        (lane != own.end()              ? *lane
         : own.size() == mostForAStream ? own.back()
                                        : m_lanes.emplace_back(span.stream))
            .spans.push_back(span);
    }
    m_total = launch ? std::max(launchLength(*launch), 1.0) : 1;
    showRange(m_from, showedAll ? m_total : m_shown);
}

void LaunchChart::showRange(double from, double length)
{
    constexpr double shortest = 200;
    m_shown = std::min(std::max(length, shortest), m_total);
    m_from = std::clamp(from, 0.0, m_total - m_shown);
    update();
}

QRectF LaunchChart::plotRect() const
{
    return QRectF(rect()).adjusted(fontMetrics().horizontalAdvance("Stream 000") + 12, fontMetrics().height() + 8, -12,
                                   -4);
}

double LaunchChart::xOf(double nanoseconds) const
{
    return plotRect().left() + (nanoseconds - m_from) / m_shown * plotRect().width();
}

double LaunchChart::timeAt(double x) const
{
    return m_from + (x - plotRect().left()) / plotRect().width() * m_shown;
}

QRectF LaunchChart::rectOf(const NodeSpan& span, std::size_t lane) const
{
    const auto plot = plotRect();
    const double pitch = std::min(plot.height() / static_cast<double>(m_lanes.size()), 64.0);
    const double left = std::max(xOf(startOf(span)), plot.left());
    return {left, plot.top() + pitch * static_cast<double>(lane),
            std::max(std::min(xOf(finishOf(span)), plot.right()) - left, 1.0), pitch * 0.9};
}

QRectF LaunchChart::spanRect(NodeId node) const
{
    for (std::size_t lane = 0; lane < m_lanes.size(); ++lane)
        if (const auto span = std::ranges::find(m_lanes[lane].spans, node, &NodeSpan::node);
            span != m_lanes[lane].spans.end())
            return rectOf(*span, lane);
    return {};
}

const NodeSpan* LaunchChart::spanAt(QPointF point) const
{
    for (std::size_t lane = 0; lane < m_lanes.size() && m_state.look(); ++lane) {
        const auto& spans = m_lanes[lane].spans;
        const auto span = std::ranges::lower_bound(spans, timeAt(point.x() - 0.5), {}, finishOf);
        if (span != spans.end() && rectOf(*span, lane).adjusted(-2, 0, 2, 0).contains(point))
            return &*span;
    }
    return nullptr;
}

void LaunchChart::revealSelection()
{
    const auto& selection = m_state.document().selection();
    std::optional<double> first;
    for (const auto& lane : m_lanes) {
        for (const auto& span : lane.spans) {
            if (!std::ranges::binary_search(selection, span.node))
                continue;
            if (finishOf(span) >= m_from && startOf(span) <= m_from + m_shown)
                return;
            first = std::min(first.value_or(m_total), startOf(span));
        }
    }
    if (first)
        showRange(*first - m_shown / 2, m_shown);
}

void LaunchChart::paintAxis(QPainter& painter) const
{
    const auto plot = plotRect();
    const double least = m_shown * 110 / std::max(plot.width(), 1.0);
    const double decade = std::pow(10, std::floor(std::log10(least)));
    const double step = decade * (least <= 2 * decade ? 2 : least <= 5 * decade ? 5 : 10);
    const bool inMilliseconds = step >= 1e5;
    for (auto tick = std::llround(std::ceil(m_from / step)); static_cast<double>(tick) * step <= m_from + m_shown;
         ++tick) {
        const double time = static_cast<double>(tick) * step;
        painter.setPen(tinted(colour(Role::Text), 0.12F));
        painter.drawLine(QPointF(xOf(time), 4), QPointF(xOf(time), plot.bottom()));
        painter.setPen(colour(Role::QuietText));
        const auto label =
            QString::number(time / (inMilliseconds ? 1e6 : 1e3), 'g', 10) + (inMilliseconds ? " ms" : " µs");
        if (xOf(time) + 4 + fontMetrics().horizontalAdvance(label) < width())
            painter.drawText(QPointF(xOf(time) + 4, plot.top() - 8), label);
    }
}

void LaunchChart::paintLane(QPainter& painter, std::size_t lane) const
{
    const auto& look = *m_state.look();
    const auto& inks = look.highlights.inks;
    const auto& spans = m_lanes[lane].spans;
    const auto& selection = look.highlights.selection;
    const auto row = rectOf(spans[0], lane);
    const bool hasText = row.height() >= fontMetrics().height() - 2;
    painter.setPen(colour(Role::QuietText));
    if (hasText && (lane == 0 || m_lanes[lane - 1].stream != m_lanes[lane].stream))
        painter.drawText(QRectF(6, row.top(), plotRect().left(), row.height()), Qt::AlignVCenter,
                         QString("Stream %1").arg(m_lanes[lane].stream));
    // One span for each pixel, but all that are selected. The others fade then.
    double drawnTo = m_from;
    const double perPixel = m_shown / plotRect().width();
    for (auto span = std::ranges::lower_bound(spans, m_from, {}, finishOf);
         span != spans.end() && startOf(*span) <= m_from + m_shown; ++span) {
        const bool isSelected = std::ranges::binary_search(selection, span->node);
        if (finishOf(*span) < drawnTo && !isSelected)
            continue;
        drawnTo = finishOf(*span) + perPixel / 2;
        const auto rect = rectOf(*span, lane);
        const bool isFaded = !isSelected && (!selection.empty() ||
                                             (look.matches && !std::ranges::binary_search(*look.matches, span->node)));
        const bool isWide = rect.width() > 40 && hasText;
        const auto ink = inks.of(look.exhibit.shading.nodes[span->node]);
        painter.fillRect(rect.adjusted(0, 0, rect.width() > 4 ? -1 : 0, 0),
                         inks.tinted(ink, (isWide ? 0.5 : 1) * (isFaded ? 0.4 : 1)));
        if (isSelected || (look.highlights.criticalPath && look.exhibit.figures->isCritical[span->node]))
            painter.fillRect(rect.adjusted(0, rect.height() - 3, 0, 0),
                             inks.of(isSelected ? Role::Selection : Role::Text));
        painter.setPen(inks.of(isFaded ? Role::QuietText : Role::Text));
        if (isWide)
            painter.drawText(rect.adjusted(4, 0, -4, 0), Qt::AlignVCenter,
                             fontMetrics().elidedText(qs(look.exhibit.structure().names.of(span->node).brief),
                                                      Qt::ElideRight, qFloor(rect.width()) - 8));
    }
}

void LaunchChart::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(this);
    painter.fillRect(rect(), colour(Role::Canvas));
    if (m_lanes.empty() || !m_state.look()) {
        painter.setPen(colour(Role::QuietText));
        if (m_state.look())
            painter.drawText(rect(), Qt::AlignCenter | Qt::TextWordWrap,
                             "This graph has no times for its nodes. The Graph menu can add them from a trace.");
        return;
    }
    paintAxis(painter);
    for (std::size_t lane = 0; lane < m_lanes.size(); ++lane)
        paintLane(painter, lane);
}

bool LaunchChart::event(QEvent* event)
{
    if (event->type() != QEvent::ToolTip)
        return QWidget::event(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    const auto* span = spanAt(help->pos());
    QToolTip::showText(help->globalPos(),
                       !span
                           ? QString()
                           : plainTooltip(qs(fmt::format("Node {}: {}\n{}, from {}", span->node,
                                                         m_state.look()->exhibit.structure().names.of(span->node).brief,
                                                         formatDuration(static_cast<double>(span->nanoseconds)),
                                                         formatDuration(startOf(*span))))),
                       this);
    return true;
}

void LaunchChart::wheelEvent(QWheelEvent* event)
{
    const double factor = std::pow(1.002, -event->angleDelta().y());
    const double anchor = timeAt(event->position().x());
    const double before = m_shown;
    showRange(m_from, m_shown * factor);
    showRange(anchor - (event->position().x() - plotRect().left()) / plotRect().width() * m_shown -
                  event->angleDelta().x() * before / plotRect().width(),
              m_shown);
}

void LaunchChart::mousePressEvent(QMouseEvent* event)
{
    m_pressedAt = event->position().x();
    m_pressedFrom = m_from;
    m_isClick = event->button() == Qt::LeftButton;
}

void LaunchChart::mouseMoveEvent(QMouseEvent* event)
{
    const double moved = event->position().x() - m_pressedAt;
    m_isClick &= std::abs(moved) < QApplication::startDragDistance();
    if (!m_isClick)
        showRange(m_pressedFrom - moved / plotRect().width() * m_shown, m_shown);
}

void LaunchChart::mouseReleaseEvent(QMouseEvent* event)
{
    if (!std::exchange(m_isClick, false))
        return;
    auto nodes =
        event->modifiers().testFlag(Qt::ControlModifier) ? m_state.document().selection() : std::vector<NodeId>();
    if (const auto* span = spanAt(event->position()); span && std::erase(nodes, span->node) == 0)
        nodes.push_back(span->node);
    m_state.document().select(std::move(nodes));
}

void LaunchChart::mouseDoubleClickEvent(QMouseEvent* /*event*/)
{
    showRange(0, m_total);
}

} // namespace graphtune
