#include "ui/window/workspace.h"

#include "core/live/demo.h"
#include "ui/charts/timing_panel.h"
#include "ui/common/job_indicator.h"
#include "ui/common/scrolling.h"
#include "ui/common/text.h"
#include "ui/panels/inspector.h"
#include "ui/panels/lists.h"

#include <QDockWidget>
#include <QVBoxLayout>

namespace graphtune {

Workspace::Workspace(std::unique_ptr<Document> document, Banner& banner, QSize available)
    : m_document(std::move(document)), m_banner(banner), m_graphView(new GraphView(*m_document)),
      m_applyPanel(new ApplyPanel(*m_document))
{
    setWindowFlags(Qt::Widget);
    (new QVBoxLayout(m_graphView))->addWidget(makeJobIndicator(m_graphView->layoutJob()), 0, Qt::AlignCenter);
    setCentralWidget(m_graphView);
    setCorner(Qt::BottomRightCorner, Qt::RightDockWidgetArea);

    auto* graphs = addPanel("Graphs", makeGraphList(*m_document), Qt::LeftDockWidgetArea);
    auto* history = addPanel("History", makeHistoryList(*m_document), Qt::LeftDockWidgetArea);
    auto* inspector = addPanel("Inspector", scrolling(new Inspector(*m_document)), Qt::RightDockWidgetArea);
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
    // Docks share out the size that the window has at that moment.
    resize(available);
    resizeDocks({graphs, inspector}, {235, 350}, Qt::Horizontal);
    resizeDocks({graphs, history, inspector, edits, timing}, {170, 270, 330, 400, 260}, Qt::Vertical);

    connect(m_document.get(), &Document::problem, this,
            [this](const QString& message) { m_banner.say(Role::Bad, message); });
    connect(m_document.get(), &Document::ended, this, &Workspace::reportEnding);
    reportEnding();
}

Workspace::~Workspace()
{
    // The panels refer to the document, and QObject would delete them only after it.
    qDeleteAll(findChildren<QDockWidget*>());
    delete m_graphView;
}

QDockWidget* Workspace::addPanel(const QString& title, QWidget* content, Qt::DockWidgetArea area)
{
    auto* dock = new QDockWidget(title);
    dock->setObjectName(title);
    dock->setWidget(content);
    dock->setFeatures(QDockWidget::DockWidgetMovable | QDockWidget::DockWidgetClosable);
    addDockWidget(area, dock);
    return dock;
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
            graph->backend == Backend::Cuda
                ? "The demo's three branches compete for the GPU. Would it help to let one go first?"
                : "The demo's image kernels use 16x16 work-groups, as many programs do. Would wide ones be faster?";
        m_banner.say(Role::Selection, hint, "Fill in an edit", [this, graph, spec] {
            m_document->select(spec.matches(*graph));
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
