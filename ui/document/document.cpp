#include "ui/document/document.h"

#include "core/live/experiment.h"
#include "ui/common/text.h"

namespace graphtune {

class Document::DraftChange : public QUndoCommand {
public:
    DraftChange(Document& document, Edits after, const QString& description, int gesture)
        : QUndoCommand(description), m_document(document), m_draft(document.m_editing[document.m_current].draft),
          m_before(m_draft), m_after(std::move(after)), m_gesture(gesture)
    {
    }

    void undo() override { set(m_before); }
    void redo() override { set(m_after); }
    int id() const override { return m_gesture; }

    bool mergeWith(const QUndoCommand* later) override
    {
        m_after = static_cast<const DraftChange*>(later)->m_after;
        setObsolete(m_after == m_before);
        return true;
    }

private:
    void set(const Edits& edits)
    {
        m_draft = edits;
        emit m_document.draftChanged();
    }

    Document& m_document;
    Edits& m_draft;
    Edits m_before;
    Edits m_after;
    int m_gesture;
};

Document::Document(Capture capture, QString title) : m_title(std::move(title)), m_capture(std::move(capture))
{
    setCurrent(0);
}

Document::Document(std::unique_ptr<Session> session, QString title) : Document(Capture(), std::move(title))
{
    m_session = std::move(session);
    m_hasProgram = true;
    connect(&m_newsTimer, &QTimer::timeout, this, &Document::takeNews);
    m_newsTimer.start(100);
}

const CapturedGraph* Document::current() const
{
    return m_current < m_capture.graphs().size() ? &m_capture.graphs()[m_current] : nullptr;
}

const Document::Editing& Document::editing() const
{
    return m_editing.at(m_current);
}

void Document::setCurrent(GraphId id)
{
    m_current = id;
    m_selection.clear();
    auto& stack = m_editing[id].undoStack;
    m_undoGroup.addStack(&stack);
    m_undoGroup.setActiveStack(&stack);
    emit currentChanged();
}

std::vector<NodeId> Document::selectedKernels() const
{
    auto kernels = m_selection;
    std::erase_if(kernels, [&](NodeId id) { return current()->graph->nodes[id].kind != NodeKind::Kernel; });
    return kernels;
}

void Document::select(std::vector<NodeId> nodes)
{
    std::ranges::sort(nodes);
    nodes.erase(std::ranges::unique(nodes).begin(), nodes.end());
    if (nodes == m_selection)
        return;
    m_selection = std::move(nodes);
    emit selectionChanged();
}

const Edits& Document::draft() const
{
    return editing().draft;
}

void Document::setDraft(Edits edits, const QString& description, int gesture)
{
    if (edits != draft())
        m_editing[m_current].undoStack.push(new DraftChange(*this, std::move(edits), description, gesture));
}

const Trial* Document::shownTrial() const
{
    if (!current() || current()->trials.empty())
        return nullptr;
    return &current()->trials[editing().shownTrial.value_or(current()->trials.size() - 1)];
}

void Document::showTrial(std::size_t position)
{
    m_editing[m_current].shownTrial = position;
    emit trialChanged();
}

bool Document::isApplying() const
{
    return isLive() && editing().awaited != 0;
}

bool Document::canApply() const
{
    if (!current() || draft().empty() || isApplying())
        return false;
    const auto* active = current()->activeTrial();
    return !isLive() || (current()->lockReason.empty() && (!active || active->start.edits != draft()));
}

bool Document::canRevert() const
{
    return current() && (!draft().empty() || isApplying() || (isLive() && current()->activeTrial()));
}

void Document::apply(bool riskConfirmed, bool assumeNodePriority)
{
    if (!canApply())
        return;
    auto& state = m_editing[m_current];
    try {
        if (isLive())
            state.awaited = m_session->apply(m_current, *current()->graph, draft(), riskConfirmed);
        else
            m_capture.add(predictTrial(m_capture, m_current, draft(), assumeNodePriority));
    } catch (const Error& error) {
        emit problem(error.what());
    }
    state.shownTrial.reset();
    emit trialChanged();
}

void Document::revert()
{
    if (isLive())
        m_session->revert(m_current);
    setDraft({}, "revert");
}

void Document::stop()
{
    if (isLive())
        m_session->stop();
}

void Document::takeNews()
{
    const auto news = m_session->takeNews();
    const bool hadGraph = current() != nullptr;
    bool trialsChanged = false;
    for (const auto& record : news.records) {
        m_capture.add(record);
        if (const auto* started = std::get_if<TrialStarted>(&record))
            m_editing[started->graph].awaited = 0;
        trialsChanged |= !std::holds_alternative<Launches>(record);
    }
    if (m_capture.ending()) {
        m_newsTimer.stop();
        m_session.reset();
    }
    if (!news.output.empty())
        emit outputReceived(m_outputDecoder(QByteArrayView(news.output)));
    for (const auto& message : news.problems)
        emit problem(qs(message));
    if (!hadGraph && current())
        emit currentChanged();
    if (!news.records.empty())
        emit captureChanged();
    if (trialsChanged)
        emit trialChanged();
    if (!isLive())
        emit ended();
}

} // namespace graphtune
