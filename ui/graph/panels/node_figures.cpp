#include "ui/graph/panels/node_figures.h"

#include "core/base/text.h"
#include "core/model/rules/occupancy.h"
#include "ui/common/facts_view.h"
#include "ui/common/text.h"

#include <QBoxLayout>
#include <QPainter>

namespace graphtune {
namespace {

class OccupancyChart : public QWidget {
public:
    OccupancyChart()
    {
        setObjectName("occupancyChart");
        setAccessibleName("Occupancy by carveout");
        setFixedHeight(2 * fontMetrics().height() + 44);
    }

    /// One step has nothing to show.
    void setSteps(std::vector<OccupancyStep> steps, std::optional<double> carveout)
    {
        m_steps = std::move(steps);
        m_carveout = carveout;
        QStringList lines;
        for (const auto& [from, occupancy] : m_steps)
            lines << QString("Carveout from %1: %2").arg(from).arg(qs(formatOccupancy(occupancy)));
        setToolTip(plainTooltip(lines.join('\n')));
        setVisible(m_steps.size() > 1);
        update();
    }

protected:
    void paintEvent(QPaintEvent* /*event*/) override
    {
        QPainter painter(this);
        const double line = fontMetrics().height();
        const auto plot = QRectF(rect()).adjusted(2, line, -2, -line - 2);
        const auto xAt = [&](double carveout) { return plot.left() + plot.width() * carveout / 100; };
        for (std::size_t at = 0; at < m_steps.size(); ++at) {
            const auto& [from, occupancy] = m_steps[at];
            const QRectF bar(QPointF(xAt(from), plot.bottom() - plot.height() * occupancy.share),
                             QPointF(xAt(at + 1 < m_steps.size() ? m_steps[at + 1].carveout : 100) - 1, plot.bottom()));
            const auto label = QString("%1%").arg(qRound(100 * occupancy.share));
            painter.fillRect(bar, tinted(colour(Role::Original), 0.5F));
            painter.setPen(colour(Role::Text));
            if (fontMetrics().horizontalAdvance(label) <= bar.width())
                painter.drawText(QRectF(bar.left(), bar.top() - line, bar.width(), line), Qt::AlignCenter, label);
        }
        painter.setPen(colour(Role::QuietText));
        const QRectF axis(plot.left(), plot.bottom() + 2, plot.width(), line);
        painter.drawText(axis, Qt::AlignLeft, "0");
        painter.drawText(axis, Qt::AlignHCenter, "carveout");
        painter.drawText(axis, Qt::AlignRight, "100");
        if (m_carveout)
            painter.fillRect(QRectF(xAt(*m_carveout) - 1, plot.top(), 2, plot.height() + 3), colour(Role::Variant));
    }

private:
    std::vector<OccupancyStep> m_steps;
    std::optional<double> m_carveout;
};

std::vector<Field> timeFacts(const Figures& figures, std::span<const NodeId> nodes)
{
    double sum = 0;
    std::size_t timed = 0;
    double slack = figures.paths.span;
    for (const NodeId node : nodes) {
        sum += figures.isTimed(node) ? figures.durations[node] : 0;
        timed += figures.isTimed(node) ? 1 : 0;
        slack = std::min(slack, figures.paths.slack[node]);
    }
    std::vector<Field> facts;
    if (timed > 0)
        facts.push_back(
            {"Time", fmt::format("{}{}, {:.1f}% of the work", formatDuration(sum / static_cast<double>(timed)),
                                 timed > 1 ? " each" : "", 100 * sum / std::max(figures.paths.work, 1.0))});
    facts.push_back(
        {nodes.size() > 1 ? "Least slack" : "Slack", slack > 0 ? formatPathLength(figures.paths, slack) : "none"});
    return facts;
}

} // namespace

QWidget* makeNodeFigures(GraphState& state)
{
    auto* panel = new QWidget;
    auto* facts = new FactsView("figures");
    auto* chart = new OccupancyChart;
    auto* column = new QVBoxLayout(panel);
    column->setContentsMargins(0, 0, 0, 0);
    column->addWidget(facts);
    column->addWidget(chart);
    panel->setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Fixed);
    panel->hide();
    QObject::connect(&state, &GraphState::lookChanged, panel, [=, &state] {
        const auto& look = state.look();
        panel->setVisible(look && !look->highlights.selection.empty());
        if (panel->isHidden())
            return;
        const auto& graph = look->exhibit.graph();
        const auto& nodes = look->highlights.selection;
        const auto& edits = look->highlights.edits;
        auto rows = timeFacts(*look->exhibit.figures, nodes);
        const auto& names = look->exhibit.structure().names.numbers;
        const auto occupancy = occupancyOf(graph, edits, nodes[0]);
        const bool isShared = occupancy && std::ranges::all_of(nodes, [&](NodeId node) {
                                  return names[node] == names[nodes[0]] && occupancyOf(graph, edits, node) == occupancy;
                              });
        if (isShared)
            rows.push_back({"Occupancy", "in theory " + formatOccupancy(*occupancy)});
        facts->setFacts(rows);
        const auto carveout = effectiveValue(graph, edits, {nodes[0], Attribute::Carveout}).value_or(Value());
        chart->setSteps(isShared ? occupancyByCarveout(graph, nodes[0]) : std::vector<OccupancyStep>(),
                        carveout.empty() || carveout[0] < 0 ? std::nullopt : std::optional<double>(carveout[0]));
    });
    return panel;
}

} // namespace graphtune
