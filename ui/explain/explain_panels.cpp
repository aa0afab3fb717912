#include "ui/explain/explain_panels.h"

#include "core/base/text.h"
#include "ui/common/text.h"
#include "ui/explain/diff_window.h"
#include "ui/explain/findings_panel.h"
#include "ui/window/workspace.h"

#include <QDockWidget>
#include <QFileDialog>
#include <QMenu>
#include <QPointer>

#include <utility>

namespace graphtune {
namespace {

using namespace explain;

/// Opens a failed update's diff, or raises the window that already shows it.
class FailureWindows : public QObject {
public:
    using QObject::QObject;

    void open(const UpdateFailed& failure)
    {
        auto& window = m_windows[failure.refused];
        if (!window) {
            window = new DiffWindow;
            const auto refused = fmt::format("The graph refused at {}, after {}", formatMoment(failure.update.at),
                                             counted(failure.update.launch, "launch", "launches"));
            window->compare({{{"The last good graph", failure.lastGood}, {qs(refused), failure.refused}},
                             0,
                             1,
                             failure.update.result});
        }
        window->show();
        window->raise();
    }

private:
    std::map<std::shared_ptr<const Graph>, QPointer<DiffWindow>> m_windows;
};

DiffChoices choicesOf(const Document& document)
{
    DiffChoices choices;
    choices.add(document.capture(), document.title());
    choices.old = static_cast<int>(document.currentId());
    return choices;
}

void addCompareActions(Workspace& workspace)
{
    auto& document = workspace.document();
    auto* menu = new QMenu("&Compare with…", &workspace);
    auto* withFile = menu->addAction("Another &file…", QKeySequence("Ctrl+D"), &workspace, [&] {
        auto* dialog = new QFileDialog(&workspace, "Compare with");
        dialog->setAttribute(Qt::WA_DeleteOnClose);
        dialog->setFileMode(QFileDialog::ExistingFile);
        QObject::connect(dialog, &QFileDialog::fileSelected, &workspace, [&](const QString& path) {
            auto* window = new DiffWindow;
            window->compareWithFiles(choicesOf(document), {path});
            window->show();
        });
        dialog->open();
    });
    auto* withGraph = menu->addAction("Another &graph of this capture", QKeySequence("Ctrl+Shift+D"), &workspace, [&] {
        auto choices = choicesOf(document);
        choices.fresh = std::max(choices.old, 1);
        choices.old = choices.fresh - 1;
        auto* window = new DiffWindow;
        window->compare(std::move(choices));
        window->show();
    });
    withFile->setObjectName("compareWithFile");
    withGraph->setObjectName("compareWithGraph");
    const auto refresh = [=, &document] {
        withFile->setEnabled(document.current() != nullptr);
        withGraph->setEnabled(document.capture().graphs().size() > 1);
    };
    QObject::connect(&document, &Document::captureChanged, menu, refresh);
    refresh();
    workspace.addAction(menu->menuAction());
}

/// Beside the timing charts, where there are any.
QDockWidget* addBottomTab(Workspace& workspace, const char* title, QWidget* content)
{
    auto* timing = workspace.findChild<QDockWidget*>("Timing");
    auto* dock = workspace.addPanel(title, content, Qt::BottomDockWidgetArea);
    workspace.tabifyDockWidget(timing, dock);
    return dock;
}

void announceFirstFailure(Workspace& workspace, FindingsPanel& panel, FailureWindows* windows)
{
    QObject::connect(&panel, &FindingsPanel::findingsChanged, &workspace, [&, windows, said = false]() mutable {
        if (panel.health().failures().empty() || !workspace.document().isLive() || std::exchange(said, true))
            return;
        const auto failure = panel.health().failures()[0];
        const auto& graph = workspace.document().capture().graphs()[failure.graph].graph.frame();
        workspace.banner().say(Role::Caution,
                               qs(fmt::format("The program's update of {} failed with {}.", graph.name,
                                              resultName(graph.backend, failure.update.result.code))),
                               "Compare the two graphs", [windows, failure] { windows->open(failure); });
    });
}

} // namespace

void addExplainPanels(Workspace& workspace)
{
    auto& document = workspace.document();
    auto* failures = new FailureWindows(&workspace);
    auto* findings = new FindingsPanel(document);
    auto* dock = addBottomTab(workspace, "Findings", findings);
    QObject::connect(findings, &FindingsPanel::failureOpened, failures, &FailureWindows::open);
    const bool isFile = !document.hasProgram();
    QObject::connect(findings, &FindingsPanel::findingsChanged, dock, [=, first = true]() mutable {
        const auto count = findings->findings().size();
        const bool warns = count > 0 && findings->findings()[0].severity == Severity::Warning;
        dock->setWindowTitle(count == 0 ? "Findings" : QString("%1Findings (%2)").arg(warns ? "⚠ " : "").arg(count));
        if (std::exchange(first, false) && isFile && warns)
            dock->raise();
    });
    QObject::connect(findings, &FindingsPanel::remedyDrafted, &workspace, [&] {
        workspace.applyPanel().apply();
        if (document.isLive())
            workspace.findChild<QDockWidget*>("Timing")->raise();
    });
    announceFirstFailure(workspace, *findings, failures);
    if (document.hasProgram() || document.capture().program()) {
        auto* health = new HealthPanel(document);
        QObject::connect(addBottomTab(workspace, "Health", health), &QDockWidget::visibilityChanged, health,
                         &HealthPanel::refreshSoon);
        QObject::connect(health, &HealthPanel::failureOpened, failures, &FailureWindows::open);
    }
    addCompareActions(workspace);
}

} // namespace graphtune
