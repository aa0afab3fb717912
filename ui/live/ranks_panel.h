#pragma once

#include "core/capture/ranks.h"
#include "ui/common/card_list.h"
#include "ui/common/plot.h"
#include "ui/document/panel_host.h"

class QLabel;

namespace graphtune {

/// The graphs that are identical to the current one: which rank is slow, and a way to each of them.
class RanksPanel : public QWidget {
    Q_OBJECT

public:
    explicit RanksPanel(Document& document);

protected:
    void showEvent(QShowEvent* event) override;

private:
    Card cardAt(int row) const;
    void refresh();
    void drawBars(std::span<const RankTime> times);

    Document& m_document;
    QTimer m_throttle;
    std::vector<GraphId> m_members;
    QLabel* m_verdict;
    Plot* m_chart;
    CardList* m_list;
};

/// Hidden until the current graph has a twin.
QWidget* makeRanksPanel(PanelHost& host, QDockWidget& dock);

} // namespace graphtune
