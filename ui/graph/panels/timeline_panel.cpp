#include "ui/graph/panels/timeline_panel.h"

#include "core/base/text.h"
#include "ui/common/text.h"

#include <QBoxLayout>
#include <QSpinBox>

namespace graphtune {

TimelinePanel::TimelinePanel(GraphState& state)
    : m_state(state), m_chart(new LaunchChart(state)), m_launch(new QSpinBox),
      m_summary(makeLabel({}, Emphasis::Quiet, "launchSummary"))
{
    m_launch->setObjectName("launch");
    m_launch->setAccessibleName("Which timed launch");
    m_launch->setPrefix("Launch ");
    m_summary->setWordWrap(false);
    auto* row = new QHBoxLayout;
    row->setContentsMargins(6, 0, 6, 2);
    row->setSpacing(8);
    row->addWidget(m_launch);
    row->addWidget(m_summary, 1);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    column->setSpacing(3);
    column->addWidget(m_chart, 1);
    column->addLayout(row);
    connect(&state, &GraphState::lookChanged, this, &TimelinePanel::followLook);
    connect(m_launch, &QSpinBox::valueChanged, this, [this] {
        m_wasChosen = true;
        showLaunch();
    });
    showLaunch();
}

void TimelinePanel::followLook()
{
    const auto& look = m_state.look();
    const auto figures = look ? look->exhibit.figures : nullptr;
    if (std::exchange(m_figures, figures) == figures)
        return;
    m_wasChosen &= look != nullptr;
    if (look && figures->paths.timed) {
        const QSignalBlocker blocker(m_launch);
        const auto& launches = m_state.document().current()->nodeTimes;
        const auto typical = std::ranges::find(launches, figures->typicalLaunch, &NodeTimes::launch);
        m_launch->setRange(1, static_cast<int>(launches.size()));
        m_launch->setSuffix(QString(" of %1").arg(launches.size()));
        if (!m_wasChosen)
            m_launch->setValue(m_state.document().isLive() ? m_launch->maximum()
                                                           : static_cast<int>(typical - launches.begin() + 1));
    }
    showLaunch();
}

void TimelinePanel::showLaunch()
{
    const bool timed = m_figures && m_figures->paths.timed;
    const auto* launch = timed ? &m_state.document().current()->nodeTimes[m_launch->value() - 1] : nullptr;
    m_launch->setVisible(timed);
    m_chart->setLaunch(launch);
    m_summary->setText(!launch ? QString()
                               : qs(fmt::format("{} from its first node to its last. The graph shows medians over {}.",
                                                formatDuration(launchLength(*launch)),
                                                counted(m_figures->launchCount, "launch", "launches"))));
}

QWidget* makeTimelinePanel(PanelHost& host, QDockWidget& dock, GraphState& state)
{
    auto* timeline = new TimelinePanel(state);
    dock.hide();
    QObject::connect(&state, &GraphState::lookChanged, &dock, [&, isOffered = false]() mutable {
        if (!state.look() || !state.look()->exhibit.figures->paths.timed || std::exchange(isOffered, true))
            return;
        dock.show();
        // A running program's verdict stays in front.
        if (host.document().capture().program())
            return;
        dock.raise();
        host.resizeDocks({&dock}, {190}, Qt::Vertical);
    });
    return timeline;
}

} // namespace graphtune
