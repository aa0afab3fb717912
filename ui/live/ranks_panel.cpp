#include "ui/live/ranks_panel.h"

#include "core/base/text.h"
#include "core/capture/ranks.h"
#include "ui/common/text.h"

#include <QGridLayout>

namespace graphtune {

RanksPanel::RanksPanel(Document& document)
    : m_document(document), m_verdict(makeLabel({}, Emphasis::Strong, "slowRank")),
      m_chart(new Plot("ranks", "Once two processes have timed this graph, they are compared here.")),
      m_list(new CardList("identicalGraphs", "No graph.", [this](int row) { return cardAt(row); }))
{
    setAutoFillBackground(true);
    setBackgroundRole(QPalette::Base);
    m_list->setFixedWidth(290);
    m_verdict->setContentsMargins(6, 0, 6, 0);
    auto* grid = new QGridLayout(this);
    grid->setContentsMargins(6, 8, 0, 0);
    grid->addWidget(m_verdict, 0, 0);
    grid->addWidget(m_chart, 1, 0);
    grid->addWidget(m_list, 0, 1, 2, 1);
    grid->setRowStretch(1, 1);

    m_throttle.setSingleShot(true);
    connect(&m_throttle, &QTimer::timeout, this, &RanksPanel::refresh);
    connect(&document, &Document::captureChanged, this, [this] {
        if (!m_throttle.isActive())
            m_throttle.start(1000);
    });
    connect(&document, &Document::currentChanged, this, &RanksPanel::refresh);
    onThemeChange(this, [this] { refresh(); });
    connect(m_list, &CardList::chosen, this, [this](int row) { m_document.setCurrent(m_members.at(row)); });
}

void RanksPanel::showEvent(QShowEvent* /*event*/)
{
    refresh();
}

Card RanksPanel::cardAt(int row) const
{
    const auto& graph = m_document.capture().graphs().at(m_members.at(row));
    auto title = qs(originName(graph.origin));
    title[0] = title[0].toUpper();
    Card card{title, qs(graph.graph.frame().name + " · " + counted(graph.launches, "launch", "launches"))};
    if (!graph.trials.empty() && graph.trials.back().applied()) {
        const auto& estimate = graph.trials.back().comparison.estimate();
        card.badge = "edit: " + qs(verdictName(estimate.verdict));
        card.badgeColour = colour(estimate.verdict);
    }
    return card;
}

void RanksPanel::refresh()
{
    if (!isVisible())
        return;
    const auto& graphs = m_document.capture().graphs();
    m_members = m_document.identicalGraphs();
    std::ranges::stable_sort(m_members, {},
                             [&](GraphId id) { return std::pair(graphs[id].origin.rank, graphs[id].origin.process); });
    m_list->refresh(static_cast<int>(m_members.size()),
                    static_cast<int>(std::ranges::find(m_members, m_document.currentId()) - m_members.begin()));
    const auto times = rankTimes(m_document.capture(), m_members);
    setOrHide(m_verdict, qs(slowRankText(times)));
    drawBars(times);
}

void RanksPanel::drawBars(std::span<const RankTime> times)
{
    constexpr std::size_t mostWhiskers = 64;
    constexpr double halfWidth = 0.35;
    const bool ranked = std::ranges::all_of(times, [](const RankTime& time) { return time.origin.rank.has_value(); });
    const auto placeOf = [&](const RankTime& time) -> double {
        return ranked ? *time.origin.rank : time.origin.process + 1;
    };
    std::vector<RankTime> timed;
    std::ranges::copy_if(times, std::back_inserter(timed),
                         [](const RankTime& time) { return time.median.has_value(); });
    std::ranges::sort(timed, {}, placeOf);
    if (timed.size() < 2) {
        m_chart->begin({});
        return;
    }
    const double top =
        1.1 * std::ranges::max(timed, {}, [](const RankTime& time) { return time.quartiles.high; }).quartiles.high;
    const TimeUnit unit(top);
    m_chart->begin(
        QString("<b>Median launch by %1</b>, %2, with the middle half").arg(ranked ? "rank" : "process", unit.name));
    m_chart->setHorizontal({placeOf(timed.front()) - 0.6, placeOf(timed.back()) + 0.6}, {}, 1);
    m_chart->setVertical({0, top / unit.nanoseconds});
    const auto* slow = slowRank(timed);
    std::array<QList<QPointF>, 2> outlines;
    for (const auto& time : timed) {
        const double x = placeOf(time);
        const double y = *time.median / unit.nanoseconds;
        outlines.at(&time == slow ? 1 : 0) << QPointF(x - halfWidth, 0) << QPointF(x - halfWidth, y)
                                           << QPointF(x + halfWidth, y) << QPointF(x + halfWidth, 0);
    }
    m_chart->addArea(outlines[0], colour(Role::Original), "ranks");
    if (slow)
        m_chart->addArea(outlines[1], colour(Role::Bad), "slow");
    for (const auto& time : std::span(timed).first(timed.size() <= mostWhiskers ? timed.size() : 0))
        m_chart->addLine({{placeOf(time), time.quartiles.low / unit.nanoseconds},
                          {placeOf(time), time.quartiles.high / unit.nanoseconds}},
                         QPen(colour(Role::Text), 1.5));
}

QWidget* makeRanksPanel(PanelHost& host, QDockWidget& dock)
{
    auto& document = host.document();
    auto* ranks = new RanksPanel(document);
    dock.hide();
    const auto offer = [&, isOffered = std::make_shared<bool>()] {
        if (document.identicalGraphs().size() < 2 || std::exchange(*isOffered, true))
            return;
        dock.show();
        // In a saved capture, which rank is slow is the first question.
        (document.isLive() ? host.panel(timingPanelId) : &dock)->raise();
    };
    for (const auto signal : {&Document::currentChanged, &Document::captureChanged})
        QObject::connect(&document, signal, &dock, offer);
    QTimer::singleShot(0, &dock, offer);
    return ranks;
}

} // namespace graphtune
