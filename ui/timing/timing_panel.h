#pragma once

#include "ui/common/plot.h"
#include "ui/document/panel_host.h"

class QCategoryAxis;
class QLabel;

namespace graphtune {

/// The shown trial's verdict over three charts: launch times, the two arms' distributions, and all trials ranked.
class TimingPanel : public QWidget {
    Q_OBJECT

public:
    explicit TimingPanel(Document& document);

protected:
    void showEvent(QShowEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    void refreshSoon();
    void refresh();
    void showVerdict(const Trial* trial);
    void drawTimeline(const CapturedGraph& graph);
    void drawDistributions(const Trial* trial);
    void drawRanking(const CapturedGraph& graph);

    Document& m_document;
    QTimer m_throttle;
    QLabel* m_verdict;
    QLabel* m_estimate;
    QCategoryAxis* m_rankLabels;
    Plot* m_timeline;
    Plot* m_distributions;
    Plot* m_ranking;
};

/// Hidden for a file without launches.
QWidget* makeTimingPanel(PanelHost& host, QDockWidget& dock);

} // namespace graphtune
