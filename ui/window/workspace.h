#pragma once

#include "ui/common/banner.h"
#include "ui/graph/panels/graph_panel.h"
#include "ui/panels/apply_panel.h"

#include <QMainWindow>

namespace graphtune {

/// The graph of one document, with the panels around it. The window lists its actions in the Graph menu.
class Workspace : public QMainWindow {
    Q_OBJECT

public:
    Workspace(std::unique_ptr<Document> document, Banner& banner, QSize available);
    ~Workspace() override;

    Document& document() { return *m_document; }
    GraphView& graphView() { return m_graphPanel->view(); }
    GraphPanel& graphPanel() { return *m_graphPanel; }
    Banner& banner() { return m_banner; }
    ApplyPanel& applyPanel() { return *m_applyPanel; }

    /// Offers a first edit as soon as the demo's graph is there.
    void guideThroughDemo();

    /// A dock's object name is its title.
    QDockWidget* addPanel(const QString& title, QWidget* content, Qt::DockWidgetArea area);
    /// Each shows and focuses one panel.
    const QList<QAction*>& panelActions() const { return m_panelActions; }

    /// Once all panels are there: puts them where the user last left those of a document like this one.
    void restorePanels();
    void resetPanels();

private:
    void addNodePanels(QDockWidget* timing);
    void reportEnding();

    std::unique_ptr<Document> m_document;
    Banner& m_banner;
    GraphPanel* m_graphPanel;
    ApplyPanel* m_applyPanel;
    QDockWidget* m_output = nullptr;
    QList<QAction*> m_panelActions;
    QString m_layoutName;
    QByteArray m_usualLayout;
    QList<QDockWidget*> m_onDemand; ///< Hidden until they have something to show.
};

} // namespace graphtune
