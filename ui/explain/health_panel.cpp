#include "ui/explain/health_panel.h"

#include "core/base/text.h"
#include "ui/common/card_list.h"
#include "ui/common/facts_view.h"
#include "ui/common/plot.h"
#include "ui/common/scrolling.h"
#include "ui/common/text.h"

#include <QHBoxLayout>

#include <ranges>

namespace graphtune::explain {
namespace {

struct Curve {
    const char* name;
    Role ink;
    std::function<double(const Activity&)> amount;
};

/// Each curve's amount for a second of the run.
void drawRates(Plot& plot, const Health& health, const QString& title, std::initializer_list<Curve> curves)
{
    const double step = static_cast<double>(health.step()) / 1e9;
    const double end = static_cast<double>(health.end()) / 1e9;
    // The last step is not over. It joins the one before, or a lone event in it would be drawn as a high rate.
    auto steps = health.timeline();
    if (steps.size() > 1) {
        steps[steps.size() - 2] += steps.back();
        steps.pop_back();
    }
    std::vector<std::pair<const Curve*, QList<QPointF>>> lines;
    double top = 0;
    for (const auto& curve : curves) {
        QList<QPointF> points;
        double highest = 0;
        for (std::size_t index = 0; index < steps.size(); ++index) {
            const double from = step * static_cast<double>(index);
            const double to = index + 1 == steps.size() ? std::max(end, step) : from + step;
            const double rate = curve.amount(steps[index]) / (to - from);
            points << QPointF(from, rate) << QPointF(to, rate);
            highest = std::max(highest, rate);
        }
        if (highest == 0)
            continue;
        top = std::max(top, highest);
        lines.emplace_back(&curve, std::move(points));
    }
    plot.begin(title);
    plot.setHorizontal({0, std::max(end, step)}, " s");
    plot.setVertical({0, top > 0 ? top * 1.1 : 1});
    for (auto& [curve, points] : lines) {
        // Out of sight, or the last curve's colour would run along the whole axis.
        for (auto& point : points)
            point.setY(point.y() > 0 || curves.size() == 1 ? point.y() : -top / 20);
        plot.addLine(points, QPen(colour(curve->ink), 1.4), curve->name);
    }
}

QLabel* makeHealthLegend()
{
    auto* legend = new QLabel;
    const auto restyle = [legend] {
        QString text;
        for (const auto& [name, ink] :
             {std::pair("launches", Role::Original), std::pair("instantiations", Role::Variant),
              std::pair("updates", Role::Good), std::pair("failed updates", Role::Bad)})
            text += QString("<font color='%1'>■</font> %2 &nbsp;").arg(colour(ink).name(), name);
        legend->setText(text);
    };
    restyle();
    onThemeChange(legend, restyle);
    legend->setAlignment(Qt::AlignCenter);
    return legend;
}

Card failureCard(const Capture& capture, const UpdateFailed& failure)
{
    const auto& graph = capture.graphs()[failure.graph].graph.frame();
    return {qs("Update failed at " + formatMoment(failure.update.at)),
            qs(fmt::format("{}, after {}", graph.name, counted(failure.update.launch, "launch", "launches"))),
            "Compare", colour(Role::Selection)};
}

} // namespace

HealthPanel::HealthPanel(Document& document)
    : m_document(document), m_launches(new Plot("launchRate", "No launch has been counted.")),
      m_calls(new Plot("callRate", "No graph has been instantiated.")),
      m_time(new Plot("timeShare", "No time has been measured.")), m_totals(new FactsView("healthTotals")),
      m_failures(new CardList("failures", {},
                              [this](int row) { return failureCard(m_document.capture(), m_health.failures()[row]); }))
{
    setAutoFillBackground(true);
    setBackgroundRole(QPalette::Base);
    m_failures->setCursor(Qt::PointingHandCursor);

    auto* side = new QVBoxLayout;
    side->addWidget(m_failures);
    side->addWidget(scrolling(m_totals), 1);
    auto* rates = new QHBoxLayout;
    for (auto* plot : {m_launches, m_calls, m_time})
        rates->addWidget(plot, 1);
    auto* charts = new QVBoxLayout;
    charts->setSpacing(0);
    charts->addLayout(rates, 1);
    charts->addWidget(makeHealthLegend());
    auto* halves = new QHBoxLayout(this);
    halves->setContentsMargins(6, 6, 2, 4);
    halves->addLayout(charts, 2);
    halves->addLayout(side, 1);

    for (const auto signal : {&CardList::clicked, &CardList::activated})
        connect(m_failures, signal, this,
                [this](const QModelIndex& index) { emit failureOpened(m_health.failures()[index.row()]); });
    onThemeChange(this, [this] { refresh(); });
    m_timer.setSingleShot(true);
    connect(&m_timer, &QTimer::timeout, this, &HealthPanel::refresh);
}

void HealthPanel::resizeEvent(QResizeEvent* /*event*/)
{
    refreshSoon();
}

void HealthPanel::refresh()
{
    if (m_document.isLive())
        m_timer.start(1000);
    // A dock behind another's tab counts as visible.
    if (visibleRegion().isEmpty())
        return;
    m_health.catchUp(m_document.capture(), m_clock.now(m_document));
    drawCharts();
    auto totals = m_health.summary();
    if (const auto note = m_health.measurementNote(); !note.empty())
        totals.push_back({"Cost and error", note});
    for (auto& line : totals)
        line.text = wrappable(line.text).toStdString();
    if (totals != m_shownTotals)
        m_totals->setFacts(m_shownTotals = std::move(totals));
    m_failures->refresh(static_cast<int>(m_health.failures().size()), m_failures->currentIndex().row());
    m_failures->setVisible(!m_health.failures().empty());
    m_failures->setFixedHeight(std::min(m_failures->model()->rowCount(), 2) * m_failures->sizeHintForRow(0));
}

void HealthPanel::drawCharts()
{
    constexpr double perPercent = 1e7;
    drawRates(*m_launches, m_health, "<b>Launches</b> a second",
              {{"launches", Role::Original, [](const Activity& step) { return step.launches.count; }}});
    drawRates(*m_calls, m_health, "<b>Calls</b> a second",
              {{"instantiate", Role::Variant, [](const Activity& step) { return step.instantiations.count; }},
               {"update", Role::Good,
                [](const Activity& step) { return step.allUpdates().count - step.failedUpdates().count; }},
               {"failed", Role::Bad, [](const Activity& step) { return step.failedUpdates().count; }}});
    // One failure among thousands of updates is too low to see.
    constexpr std::size_t mostDots = 16;
    for (const auto& failure : m_health.failures() | std::views::take(mostDots))
        m_calls->addDot({static_cast<double>(failure.update.at) / 1e9, 0}, colour(Role::Bad));
    drawRates(
        *m_time, m_health, "<b>Time spent</b>, %",
        {{"launch", Role::Original, [](const Activity& step) { return step.launches.nanoseconds / perPercent; }},
         {"instantiate", Role::Variant,
          [](const Activity& step) { return step.instantiations.nanoseconds / perPercent; }},
         {"update", Role::Good, [](const Activity& step) { return step.allUpdates().nanoseconds / perPercent; }}});
}

} // namespace graphtune::explain
