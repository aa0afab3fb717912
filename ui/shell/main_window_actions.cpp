#include "ui/shell/main_window.h"

#include <QActionGroup>
#include <QApplication>
#include <QLabel>
#include <QMenuBar>
#include <QMessageBox>
#include <QToolBar>

namespace graphtune {

void MainWindow::addThemeMenu(QMenu& view)
{
    auto* menu = view.addMenu("&Theme");
    auto* group = new QActionGroup(menu);
    for (const auto& [theme, text, keys] :
         {std::tuple(Theme::System, "As the &system", "Ctrl+Shift+Y"),
          std::tuple(Theme::Light, "&Light", "Ctrl+Shift+L"), std::tuple(Theme::Dark, "&Dark", "Ctrl+Shift+K")}) {
        auto* action = group->addAction(menu->addAction(text, QKeySequence(keys), this, [chosen = theme] {
            setChosenTheme(chosen);
            setTheme(chosen);
        }));
        action->setObjectName(action->iconText());
        action->setCheckable(true);
    }
    // Another window may have changed it.
    connect(menu, &QMenu::aboutToShow, group, [group] {
        if (auto* action = group->actions().value(static_cast<int>(chosenTheme())))
            action->setChecked(true);
    });
}

void MainWindow::createActions()
{
    const auto add = [this](QMenu* menu, const QString& text, const QKeySequence& keys,
                            const std::function<void()>& act) {
        auto* action = menu->addAction(text, keys, this, act);
        action->setObjectName(action->iconText());
        return action;
    };
    const auto always = [](Document&) { return true; };
    const auto addForDocument = [&](QMenu* menu, const QString& text, const QKeySequence& keys,
                                    std::function<bool(Document&)> isUsable,
                                    const std::function<void(Workspace&)>& act) {
        auto* action = add(menu, text, keys, [this, act] { act(*m_workspace); });
        m_documentActions.emplace_back(action, std::move(isUsable));
        return action;
    };

    auto* file = menuBar()->addMenu("&File");
    add(file, "&New window", QKeySequence::New, [this] { freeWindow(); });
    add(file, "&Open…", QKeySequence::Open, [this] { browse(); });
    addForDocument(file, "&Save capture as…", QKeySequence::Save, always, [this](Workspace&) { saveAs(); });
    addForDocument(
        file, "&Export the graph…", QKeySequence("Ctrl+Shift+E"),
        [](Document& document) { return document.current() != nullptr; },
        [](Workspace& shown) { shown.graphPanel().browseForExport(); });
    add(file, "&Close", QKeySequence::Close, [this] { afterLeavingDocument([this] { setDocument(nullptr); }); });
    file->addSeparator();
    add(file, "&Quit", QKeySequence("Ctrl+Q"), QApplication::closeAllWindows);

    auto* edit = menuBar()->addMenu("&Edit");
    auto* undo = addForDocument(
        edit, "&Undo", QKeySequence::Undo, [](Document& document) { return document.undoGroup().canUndo(); },
        [](Workspace& shown) { shown.document().undoGroup().undo(); });
    auto* redo = addForDocument(
        edit, "&Redo", QKeySequence("Ctrl+Shift+Z"), [](Document& document) { return document.undoGroup().canRedo(); },
        [](Workspace& shown) { shown.document().undoGroup().redo(); });
    addForDocument(edit, "&Select all kernels", QKeySequence::SelectAll, always,
                   [](Workspace& shown) { shown.graphView().selectAllKernels(); });
    add(edit, "&Paste a topology", QKeySequence::Paste, [this] { pasteTopology(); });
    edit->addSeparator();
    addForDocument(edit, "&Apply", QKeySequence("Ctrl+Return"), &Document::canApply,
                   [](Workspace& shown) { emit shown.applyRequested(); });
    addForDocument(edit, "Re&vert", QKeySequence("Ctrl+R"), &Document::canRevert,
                   [](Workspace& shown) { shown.document().revert(); });
    edit->addSeparator();
    auto* stop = addForDocument(edit, "S&top the program", QKeySequence("Ctrl+."), &Document::isLive,
                                [](Workspace& shown) { shown.document().stop(); });
    stop->setIconText("■ Stop");

    constexpr double zoomStep = 1.25;
    auto* view = menuBar()->addMenu("&View");
    auto* fit =
        addForDocument(view, "&Fit", QKeySequence("Ctrl+0"), always, [](Workspace& shown) { shown.graphView().fit(); });
    auto* zoomIn = addForDocument(view, "Zoom &in", QKeySequence::ZoomIn, always,
                                  [](Workspace& shown) { shown.graphView().zoomBy(zoomStep); });
    auto* zoomOut = addForDocument(view, "Zoom &out", QKeySequence::ZoomOut, always,
                                   [](Workspace& shown) { shown.graphView().zoomBy(1 / zoomStep); });
    auto* interconnect = add(view, "Inter&connect", QKeySequence("Ctrl+T"), [this] { showInterconnect(); });
    auto* panels = view->addMenu("&Panels");
    m_documentActions.emplace_back(panels->menuAction(), always);
    connect(panels, &QMenu::aboutToShow, this, [this, panels] {
        panels->clear();
        panels->addActions(m_workspace->panelActions());
    });
    addForDocument(view, "&Reset the panels", QKeySequence("Ctrl+Shift+P"), always,
                   [](Workspace& shown) { shown.resetPanels(); });
    addThemeMenu(*view);

    auto* graph = menuBar()->addMenu("&Graph");
    m_documentActions.emplace_back(graph->menuAction(), always);
    connect(graph, &QMenu::aboutToShow, this, [this, graph] {
        graph->clear();
        graph->addActions(m_workspace->actions());
    });

    add(menuBar()->addMenu("&Help"), "&About Graphtune", Qt::Key_F1, [this] {
        QMessageBox::about(this, "About Graphtune",
                           "Graphtune " GRAPHTUNE_VERSION "\n\nIts source is under the MIT licence. This program links "
                           "Qt Charts, so as a whole it is distributed under the GNU GPL, version 3.");
    });

    m_toolBar = addToolBar("Tools");
    m_toolBar->setMovable(false);
    m_toolBar->toggleViewAction()->setVisible(false);
    m_toolBar->addActions({undo, redo});
    m_toolBar->addSeparator();
    m_toolBar->addActions({fit, zoomIn, zoomOut});
    m_toolBar->addSeparator();
    m_toolBar->addAction(interconnect);
    auto* gap = new QWidget;
    gap->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    m_toolBar->addWidget(gap);
    m_state->setContentsMargins(0, 0, 10, 0);
    m_toolBar->addWidget(m_state);
    m_toolBar->addAction(stop);
}

} // namespace graphtune
