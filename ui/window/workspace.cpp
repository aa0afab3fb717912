#include "ui/window/workspace.h"

#include "core/session/demo.h"
#include "ui/charts/timing_panel.h"
#include "ui/common/scrolling.h"
#include "ui/common/text.h"
#include "ui/explain/explain_panels.h"
#include "ui/graph/panels/kernel_table.h"
#include "ui/graph/panels/node_figures.h"
#include "ui/graph/panels/timeline_panel.h"
#include "ui/panels/inspector.h"
#include "ui/panels/lists.h"
#include "ui/panels/output_view.h"
#include "ui/window/settings.h"

#include <QAction>
#include <QDockWidget>
#include <QVBoxLayout>

namespace graphtune {

Workspace::Workspace(std::unique_ptr<Document> document, Banner& banner, QSize available)
    : m_document(std::move(document)), m_banner(banner), m_graphPanel(new GraphPanel(*m_document, banner)),
      m_applyPanel(new ApplyPanel(*m_document))
{
    setWindowFlags(Qt::Widget);
    setCentralWidget(m_graphPanel);
    addActions(m_graphPanel->menuActions());
    setCorner(Qt::BottomRightCorner, Qt::RightDockWidgetArea);

    auto* graphs = addPanel("Graphs", makeGraphList(*m_document), Qt::LeftDockWidgetArea);
    auto* history = addPanel("History", makeHistoryList(*m_document), Qt::LeftDockWidgetArea);
    auto* details = new Inspector(*m_document);
    // Right below the title and the attributes, since the carveout changes the occupancy.
    static_cast<QBoxLayout*>(details->layout())->insertWidget(2, makeNodeFigures(graphView().state()));
    auto* inspector = addPanel("Inspector", scrolling(details), Qt::RightDockWidgetArea);
    auto* edits = addPanel("Edits", scrolling(m_applyPanel), Qt::RightDockWidgetArea);
    auto* timing = addPanel("Timing", new TimingPanel(*m_document), Qt::BottomDockWidgetArea);
    if (m_document->hasProgram()) {
        m_output = addPanel("Output", makeOutputView(*m_document), Qt::BottomDockWidgetArea);
        tabifyDockWidget(timing, m_output);
        // Until there is a graph, the program's output is all there is to see.
        connect(m_document.get(), &Document::currentChanged, timing, &QWidget::raise, Qt::SingleShotConnection);
    } else if (std::ranges::none_of(m_document->capture().graphs(), &CapturedGraph::launches)) {
        timing->hide();
    }
    addNodePanels(timing);
    // Docks share out the size that the window has at that moment.
    resize(available);
    resizeDocks({graphs, inspector}, {235, 350}, Qt::Horizontal);
    resizeDocks({graphs, history, inspector, edits, timing}, {170, 270, 330, 400, 260}, Qt::Vertical);
    if (timing->isHidden())
        resizeDocks({findChild<QDockWidget*>("Kernels")}, {200}, Qt::Vertical);

    addExplainPanels(*this);

    connect(m_document.get(), &Document::problem, this,
            [this](const QString& message) { m_banner.say(Role::Bad, message); });
    connect(m_document.get(), &Document::ended, this, &Workspace::reportEnding);
    reportEnding();
}

Workspace::~Workspace()
{
    if (!m_layoutName.isEmpty())
        saveLayout(m_layoutName, saveState());
    // The panels refer to the document, and QObject would delete them only after it.
    qDeleteAll(findChildren<QDockWidget*>());
    delete m_graphPanel;
}

QDockWidget* Workspace::addPanel(const QString& title, QWidget* content, Qt::DockWidgetArea area)
{
    auto* dock = new QDockWidget(title);
    dock->setObjectName(title);
    dock->setWidget(content);
    dock->setFeatures(QDockWidget::DockWidgetMovable | QDockWidget::DockWidgetClosable);
    addDockWidget(area, dock);
    // Otherwise it would count as hidden until the window is shown.
    dock->show();
    content->setAccessibleName(title);

    // Each keeps its keys in documents that lack some of the others. The Tuner and the Sweep have theirs elsewhere.
    static const QMap<QString, QString> keys{{"Graphs", "Ctrl+1"},  {"History", "Ctrl+2"},    {"Inspector", "Ctrl+3"},
                                             {"Edits", "Ctrl+4"},   {"Timing", "Ctrl+5"},     {"Timeline", "Ctrl+6"},
                                             {"Kernels", "Ctrl+7"}, {"Findings", "Ctrl+8"},   {"Health", "Ctrl+9"},
                                             {"Output", "Ctrl+J"},  {"Ranks", "Ctrl+Shift+R"}};
    if (keys.contains(title))
        m_panelActions << m_graphPanel->addAction(title, QKeySequence(keys[title]), dock, [dock] {
            dock->show();
            dock->raise();
            dock->widget()->setFocus();
        });
    return dock;
}

void Workspace::restorePanels()
{
    for (auto* dock : findChildren<QDockWidget*>()) {
        if (dock->isHidden())
            m_onDemand << dock;
        else
            m_layoutName += dock->objectName();
    }
    // Each panel that was added has taken the front.
    for (const auto* name : {"Kernels", "Timing", "Output"})
        if (auto* front = findChild<QDockWidget*>(name); front && !front->isHidden())
            front->raise();
    m_usualLayout = saveState();
    if (!restoreState(savedLayout(m_layoutName)))
        return;
    std::ranges::for_each(m_onDemand, &QWidget::hide);
    if (m_output && !m_document->current())
        m_output->raise();
}

void Workspace::resetPanels()
{
    auto inUse = m_onDemand;
    inUse.removeIf([](const QDockWidget* dock) { return dock->isHidden(); });
    forgetLayouts();
    restoreState(m_usualLayout);
    std::ranges::for_each(inUse, &QWidget::show);
}

void Workspace::addNodePanels(QDockWidget* timing)
{
    auto& state = graphView().state();
    auto* timeline = addPanel("Timeline", new TimelinePanel(state), Qt::BottomDockWidgetArea);
    auto* kernels = addPanel("Kernels", new KernelTable(state), Qt::BottomDockWidgetArea);
    tabifyDockWidget(timing, timeline);
    tabifyDockWidget(timeline, kernels);
    timeline->hide();
    // A running program's verdict stays in front.
    connect(&state, &GraphState::lookChanged, timeline, [=, this, &state, isOffered = false]() mutable {
        if (!state.look() || !state.look()->exhibit.figures->paths.timed || std::exchange(isOffered, true))
            return;
        timeline->show();
        if (m_document->capture().program())
            return;
        timeline->raise();
        resizeDocks({timeline}, {190}, Qt::Vertical);
    });
}

void Workspace::reportEnding()
{
    const auto problem = m_document->capture().endingProblem();
    if (problem.empty())
        return;
    m_banner.say(Role::Bad, qs(problem));
    if (m_output)
        m_output->raise();
}

void Workspace::guideThroughDemo()
{
    const auto offer = [this] {
        const auto graph = m_document->current()->graph;
        const auto spec = demoSuggestion(graph->backend);
        const auto hint =
            graph->backend != Backend::OpenCl
                ? "The demo's three branches compete for the GPU. Would it help to let one go first?"
                : "The demo's image kernels use 16x16 work-groups, as many programs do. Would wide ones be faster?";
        m_banner.say(Role::Selection, hint, "Fill in an edit", [this, graph, spec] {
            m_document->select(spec.matches(*graph));
            graphView().setFocus();
            try {
                m_document->setDraft(resolveEdits(*graph, {&spec, 1}), "the suggested edit");
            } catch (const Error& error) {
                m_banner.say(Role::Bad, error.what());
            }
        });
    };
    connect(m_document.get(), &Document::currentChanged, this, offer, Qt::SingleShotConnection);
    for (const auto signal : {&Document::draftChanged, &Document::ended})
        connect(m_document.get(), signal, &m_banner, &Banner::withdrawOffer);
}

} // namespace graphtune
