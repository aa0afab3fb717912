#pragma once

#include "ui/document/panel_host.h"
#include "ui/graph/panels/launch_chart.h"

class QLabel;
class QSpinBox;

namespace graphtune {

/// The chart, with the choice of launch. It shows a typical one, or the latest of a running program.
class TimelinePanel : public QWidget {
public:
    explicit TimelinePanel(GraphState& state);

    LaunchChart& chart() { return *m_chart; }

private:
    void followLook();
    void showLaunch();

    GraphState& m_state;
    LaunchChart* m_chart;
    QSpinBox* m_launch;
    QLabel* m_summary;
    std::shared_ptr<const Figures> m_figures;
    bool m_wasChosen = false;
};

/// Hidden until a graph has times for its nodes.
QWidget* makeTimelinePanel(PanelHost& host, QDockWidget& dock, GraphState& state);

} // namespace graphtune
