#pragma once

#include "core/explain/health.h"
#include "ui/document/document.h"

#include <QElapsedTimer>
#include <QWidget>

namespace graphtune {
class CardList;
class FactsView;
class Plot;
} // namespace graphtune

namespace graphtune::explain {

/// Tells the time of a running program, which sends nothing while it launches nothing.
class RunClock {
public:
    RunClock() { m_timer.start(); }

    /// A little behind, because the program started before its window did. Zero once it has ended.
    Moment now(const Document& document) const { return document.isLive() ? m_timer.nsecsElapsed() : 0; }

private:
    QElapsedTimer m_timer;
};

/// Launches, instantiations and updates over the run, and the updates that failed.
class HealthPanel : public QWidget {
    Q_OBJECT

public:
    explicit HealthPanel(Document& document);

    void refreshSoon() { m_timer.start(0); }

signals:
    void failureOpened(const graphtune::UpdateFailed& failure);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void refresh();
    void drawCharts();

    Document& m_document;
    Health m_health;
    RunClock m_clock;
    QTimer m_timer;
    Plot* m_launches;
    Plot* m_calls;
    Plot* m_time;
    FactsView* m_totals;
    std::vector<Field> m_shownTotals;
    CardList* m_failures;
};

} // namespace graphtune::explain
