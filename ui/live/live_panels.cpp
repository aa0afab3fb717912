#include "ui/live/live_panels.h"

#include "core/base/text.h"
#include "core/formats/recipe_code.h"
#include "core/formats/recipe_file.h"
#include "ui/common/protect.h"
#include "ui/common/text.h"
#include "ui/live/ranks_panel.h"
#include "ui/tuning/tuning_panels.h"

#include <QAction>
#include <QDockWidget>
#include <QFileDialog>

namespace graphtune {
namespace {

constexpr const char* recipeFilter = "Recipes (*.json);;All files (*)";

void addRanksPanel(Workspace& workspace)
{
    auto& document = workspace.document();
    auto* dock = workspace.addPanel("Ranks", new RanksPanel(document), Qt::BottomDockWidgetArea);
    auto* timing = workspace.findChild<QDockWidget*>("Timing");
    workspace.tabifyDockWidget(timing, dock);
    dock->hide();
    const auto offer = [&document, dock, timing] {
        if (document.identicalGraphs().size() < 2 || dock->property("offered").toBool())
            return;
        dock->setProperty("offered", true);
        dock->show();
        // In a saved capture, which rank is slow is the first question.
        (document.isLive() ? timing : dock)->raise();
    };
    for (const auto signal : {&Document::currentChanged, &Document::captureChanged})
        QObject::connect(&document, signal, dock, offer);
    QTimer::singleShot(0, dock, offer);
}

void showNotes(Workspace& workspace)
{
    const auto show = [&workspace, shown = std::make_shared<std::size_t>(0)] {
        const auto& notes = workspace.document().capture().notes();
        if (std::exchange(*shown, notes.size()) != notes.size())
            workspace.banner().say(Role::Caution, qs(notes.back()));
    };
    QObject::connect(&workspace.document(), &Document::captureChanged, &workspace, show);
    if (workspace.document().capture().endingProblem().empty())
        show();
}

void chooseRecipeToSave(Workspace& workspace)
{
    const auto path = QFileDialog::getSaveFileName(
        &workspace, "Save the edits as a recipe",
        QFileInfo(workspace.document().title()).completeBaseName() + ".recipe.json", recipeFilter);
    if (path.isEmpty())
        return;
    saveRecipe(workspace.document().recipe(), toFilePath(path));
    workspace.document().markDraftsSaved();
    workspace.banner().say(Role::Good, "Saved. Run with it: graphtune run --recipe " + path + " -- PROGRAM");
}

void chooseCodeToSave(Workspace& workspace)
{
    const auto path = QFileDialog::getSaveFileName(&workspace, "Export the edits as code", "tuned.h",
                                                   "C++ (*.h *.hpp *.cpp);;Python (*.py)");
    if (path.isEmpty())
        return;
    saveRecipeAsCode(workspace.document().recipe(), toFilePath(path));
    workspace.document().markDraftsSaved();
    workspace.banner().say(Role::Good, "Saved to " + path + ". Its first lines say how to use it.");
}

void chooseRecipeToLoad(Workspace& workspace)
{
    const auto path = QFileDialog::getOpenFileName(&workspace, "Load a recipe", {}, recipeFilter);
    if (path.isEmpty())
        return;
    const auto recipe = readRecipe(toFilePath(path));
    protectInput(workspace, toFilePath(path));
    const auto used = workspace.document().fillIn(recipe);
    const bool all = used == recipe.rules.size();
    workspace.banner().say(
        all ? Role::Good : Role::Caution,
        qs(all ? fmt::format("The edits of {} are filled in, and not applied yet.", counted(used, "rule"))
               : fmt::format("Only {} of the recipe's {} matched a graph here.", used,
                             counted(recipe.rules.size(), "rule"))));
}

} // namespace

void addLivePanels(Workspace& workspace, const std::function<void(Recipe, bool)>& runAgain)
{
    auto& document = workspace.document();
    const auto add = [&](const QString& text, const char* name, const QKeySequence& keys,
                         const std::function<bool()>& isUsable, const std::function<void()>& act) {
        auto* action = workspace.addAction(text, keys, &workspace, [&workspace, act] {
            try {
                act();
            } catch (const Error& error) {
                workspace.banner().say(Role::Bad, error.what());
            }
        });
        action->setObjectName(name);
        for (const auto signal : {&Document::currentChanged, &Document::draftChanged, &Document::ended})
            QObject::connect(&document, signal, action, [action, isUsable] { action->setEnabled(isUsable()); });
        action->setEnabled(isUsable());
        return action;
    };
    workspace.addAction(QString())->setSeparator(true);
    const auto hasGraph = [&document] { return document.current() != nullptr; };
    add("Load a recipe…", "loadRecipe", QKeySequence("Ctrl+Shift+O"), hasGraph,
        [&workspace] { chooseRecipeToLoad(workspace); });
    add(
        "Save the edits as a recipe…", "saveRecipe", QKeySequence("Ctrl+Shift+S"),
        [&document] { return document.hasEdits(); }, [&workspace] { chooseRecipeToSave(workspace); });
    add(
        "Export the edits as code…", "saveCode", QKeySequence("Ctrl+Shift+C"),
        [&document] { return document.hasEdits(); }, [&workspace] { chooseCodeToSave(workspace); });
    showNotes(workspace);
    if (document.hasProgram() || document.capture().program())
        addRanksPanel(workspace);
    if (!runAgain)
        return;
    addTuningPanels(workspace);
    add(
        "Time the nodes", "timeNodes", QKeySequence("Ctrl+M"),
        [&document] { return document.isLive() && document.current(); }, [&document] { document.timeNodes(); });
    auto* again = add(
        "Run again with the edits", "runAgain", QKeySequence("F5"), [] { return true; },
        [&document, runAgain] { runAgain(document.recipe(), document.risksAreConfirmed()); });
    QObject::connect(&document, &Document::deferredToNextStart, &workspace, [&workspace, again] {
        workspace.banner().say(Role::Selection, "This graph can take the edit only when it is instantiated.",
                               "Run again with the edits", [again] { again->trigger(); });
    });
}

} // namespace graphtune
