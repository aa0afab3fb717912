#include "ui/tuning/tuning_panels.h"

#include "ui/tuning/sweep_panel.h"
#include "ui/tuning/tuner_panel.h"

#include <QAction>
#include <QDockWidget>

namespace graphtune {

void addTuningPanels(Workspace& workspace)
{
    auto& document = workspace.document();
    auto* tuner = new TunerPanel(document);
    auto* sweep = new SweepPanel(document);
    const auto add = [&](const char* title, QWidget* panel, const char* text, const char* keys) {
        auto* dock = workspace.addPanel(title, panel, Qt::BottomDockWidgetArea);
        workspace.tabifyDockWidget(workspace.findChild<QDockWidget*>("Timing"), dock);
        dock->hide();
        auto* action = workspace.addAction(text, QKeySequence(keys), dock, [dock] {
            dock->show();
            dock->raise();
        });
        action->setObjectName(QString("show") + title);
        QObject::connect(&document, &Document::ended, action, [action] { action->setEnabled(false); });
        return action;
    };
    auto* tune = add("Tuner", tuner, "&Tune", "Ctrl+U");
    add("Sweep", sweep, "S&weep the selection…", "Ctrl+Shift+U");
    QObject::connect(tune, &QAction::triggered, tuner, &TunerPanel::start);
    QObject::connect(&workspace.applyPanel(), &ApplyPanel::tuneRequested, tune, &QAction::trigger);
    // A graph has one variant at a time.
    QObject::connect(tuner, &TunerPanel::started, sweep, &SweepPanel::stop);
    QObject::connect(sweep, &SweepPanel::started, tuner, &TunerPanel::stop);
    QObject::connect(tuner, &TunerPanel::found, &workspace, [&workspace] {
        workspace.banner().say(Role::Good, "The tuner's edits are filled in. A recipe keeps them for later runs.",
                               "Save the recipe…",
                               [&workspace] { workspace.findChild<QAction*>("saveRecipe")->trigger(); });
    });
}

} // namespace graphtune
