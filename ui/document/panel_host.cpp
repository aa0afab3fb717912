#include "ui/document/panel_host.h"

#include "core/base/error.h"

#include <algorithm>

namespace graphtune {

PanelHost::PanelHost(std::unique_ptr<Document> document, Banner& banner)
    : m_document(std::move(document)), m_banner(banner)
{
    setWindowFlags(Qt::Widget);
}

QDockWidget* PanelHost::panel(const QString& id) const
{
    const auto found = std::ranges::find(m_panels, id, &QObject::objectName);
    return found == m_panels.end() ? nullptr : *found;
}

QDockWidget& PanelHost::addPanel(const QString& id, const QString& title, Qt::DockWidgetArea area)
{
    auto* dock = m_panels.emplace_back(new QDockWidget(title));
    dock->setObjectName(id);
    dock->setFeatures(QDockWidget::DockWidgetMovable | QDockWidget::DockWidgetClosable);
    addDockWidget(area, dock);
    // Otherwise it would count as hidden until the window is shown.
    dock->show();
    if (area == Qt::BottomDockWidgetArea && m_firstTab)
        tabifyDockWidget(m_firstTab, dock);
    else if (area == Qt::BottomDockWidgetArea)
        m_firstTab = dock;
    return *dock;
}

QAction* PanelHost::addCommand(const char* id, const QString& text, const char* keys, std::function<bool()> isUsable,
                               std::function<void()> act)
{
    auto* action = addAction(text, QKeySequence(keys), this, [this, act = std::move(act)] {
        try {
            act();
        } catch (const Error& error) {
            m_banner.say(Role::Bad, error.what());
        }
    });
    action->setObjectName(id);
    const auto refresh = [action, isUsable = std::move(isUsable)] { action->setEnabled(isUsable()); };
    for (const auto signal : {&Document::currentChanged, &Document::draftChanged, &Document::ended})
        connect(m_document.get(), signal, action, refresh);
    refresh();
    return action;
}

void bringForward(QDockWidget& dock)
{
    dock.show();
    dock.raise();
}

} // namespace graphtune
