#pragma once

#include "ui/common/banner.h"
#include "ui/document/document.h"

#include <QAction>
#include <QDockWidget>
#include <QMainWindow>

namespace graphtune {

/// The panel that the other bottom panels give way to, while a program runs.
inline constexpr const char* timingPanelId = "Timing";

/// What a feature can reach of the window that shows a document. The window lists its actions in the Graph menu.
class PanelHost : public QMainWindow {
    Q_OBJECT

public:
    Document& document() { return *m_document; }
    Banner& banner() { return m_banner; }

    /// Null if this document has no such panel, or if it comes later in the registry than the one being made.
    QDockWidget* panel(const QString& id) const;

    /// It is enabled while `isUsable` holds. The banner shows an Error that `act` throws.
    QAction* addCommand(const char* id, const QString& text, const char* keys, std::function<bool()> isUsable,
                        std::function<void()> act);

signals:
    /// Through these, a feature asks for what another does.
    void applyRequested();
    void tuneRequested();
    void saveRecipeRequested();

protected:
    PanelHost(std::unique_ptr<Document> document, Banner& banner);

    /// Panels at the bottom are tabs of the first one there.
    QDockWidget& addPanel(const QString& id, const QString& title, Qt::DockWidgetArea area);
    const QList<QDockWidget*>& panels() const { return m_panels; }

private:
    std::unique_ptr<Document> m_document;
    Banner& m_banner;
    QList<QDockWidget*> m_panels;
    QDockWidget* m_firstTab = nullptr;
};

/// Opens the panel, in front of the other tabs.
void bringForward(QDockWidget& dock);

} // namespace graphtune
