#include "ui/panels/lists.h"

#include "core/base/text.h"
#include "ui/common/card_list.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"

#include <QFontDatabase>
#include <QPlainTextEdit>
#include <QRegularExpression>
#include <QScrollBar>

namespace graphtune {
namespace {

void refreshOn(Document& document, QWidget* list, const std::function<void()>& refresh)
{
    for (const auto signal : {&Document::captureChanged, &Document::currentChanged, &Document::trialChanged})
        QObject::connect(&document, signal, list, refresh);
    refresh();
}

Card graphCard(const Document& document, int row)
{
    const auto& captured = document.capture().graphs()[row];
    auto detail = counted(captured.graph->nodes.size(), "node");
    if (captured.graph->device)
        detail += " · " + counted(captured.launches, "launch", "launches");
    const bool edited = document.isLive() && captured.activeTrial();
    return {qs(captured.graph->name), qs(detail), edited ? "edited" : qs(backendName(captured.graph->backend)),
            colour(edited ? Role::Variant : Role::QuietText)};
}

Card trialCard(const CapturedGraph& graph, int row)
{
    const auto& trial = graph.trials.at(row);
    const auto& estimate = trial.comparison.estimate();
    auto verdict = qs(verdictName(estimate.verdict));
    if (trial.start.outcome.predicted)
        verdict = "predicted";
    else if (!trial.applied())
        verdict = "not applied";
    else if (estimate.speedup && estimate.verdict != Verdict::Inconclusive)
        verdict += QString(", %1×").arg(*estimate.speedup, 0, 'f', 2);
    return {QString("Edit %1").arg(row + 1), qs(summarize(*graph.graph, trial.start.edits)), verdict,
            colour(estimate.verdict)};
}

} // namespace

QWidget* makeGraphList(Document& document)
{
    auto* list = new CardList("graphs", "No graphs.", [&document](int row) { return graphCard(document, row); });
    QObject::connect(list, &CardList::chosen, &document, &Document::setCurrent);
    refreshOn(document, list, [list, &document] {
        list->refresh(static_cast<int>(document.capture().graphs().size()),
                      document.current() ? static_cast<int>(document.currentId()) : -1);
    });
    return list;
}

QWidget* makeHistoryList(Document& document)
{
    auto* list = new CardList("history", "Edits that you apply are listed here. Double-click one to bring it back.",
                              [&document](int row) { return trialCard(*document.current(), row); });
    QObject::connect(list, &CardList::chosen, &document, &Document::showTrial);
    QObject::connect(list, &CardList::activated, &document, [&document](const QModelIndex& index) {
        document.setDraft(document.current()->trials[index.row()].start.edits, "bringing an edit back");
    });
    refreshOn(document, list, [list, &document] {
        const auto* shown = document.shownTrial();
        list->refresh(shown ? static_cast<int>(document.current()->trials.size()) : 0,
                      shown ? static_cast<int>(shown - document.current()->trials.data()) : -1);
    });
    return list;
}

QWidget* makeOutputView(Document& document)
{
    auto* view = new QPlainTextEdit;
    view->setObjectName("output");
    view->setReadOnly(true);
    view->setFrameShape(QFrame::NoFrame);
    view->setLineWrapMode(QPlainTextEdit::NoWrap);
    view->setMaximumBlockCount(10'000);
    view->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
    view->setPlaceholderText("The program has printed nothing.");
    QObject::connect(&document, &Document::outputReceived, view, [view](QString text) {
        static const QRegularExpression terminalCodes("\x1b\\[[0-9;?]*[A-Za-z]|\r(?=\n)");
        constexpr int longestLine = 2000;
        auto* bar = view->verticalScrollBar();
        const bool follows = bar->value() == bar->maximum();
        QTextCursor cursor(view->document());
        cursor.movePosition(QTextCursor::End);
        cursor.beginEditBlock();
        // A carriage return starts its line again, as progress bars expect.
        const auto pieces = text.remove(terminalCodes).split('\r');
        for (const auto& piece : pieces) {
            if (&piece != &pieces.first() && !piece.isEmpty())
                cursor.movePosition(QTextCursor::StartOfBlock, QTextCursor::KeepAnchor);
            else if (cursor.positionInBlock() > longestLine)
                cursor.insertBlock();
            cursor.insertText(piece);
        }
        cursor.endEditBlock();
        if (follows)
            bar->setValue(bar->maximum());
    });
    return view;
}

} // namespace graphtune
