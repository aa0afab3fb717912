#pragma once

#include "ui/common/banner.h"
#include "ui/graph/graph_view.h"
#include "ui/panels/apply_panel.h"

#include <QMainWindow>

namespace graphtune {

/// The graph of one document, with the panels around it.
class Workspace : public QMainWindow {
    Q_OBJECT

public:
    Workspace(std::unique_ptr<Document> document, Banner& banner, QSize available);
    ~Workspace() override;

    Document& document() { return *m_document; }
    GraphView& graphView() { return *m_graphView; }
    ApplyPanel& applyPanel() { return *m_applyPanel; }

    /// Offers a first edit as soon as the demo's graph is there.
    void guideThroughDemo();

private:
    QDockWidget* addPanel(const QString& title, QWidget* content, Qt::DockWidgetArea area);
    void reportEnding();

    std::unique_ptr<Document> m_document;
    Banner& m_banner;
    GraphView* m_graphView;
    ApplyPanel* m_applyPanel;
    QDockWidget* m_output = nullptr;
};

} // namespace graphtune
