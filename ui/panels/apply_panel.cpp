#include "ui/panels/apply_panel.h"

#include "core/analysis/edit_rules.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"

#include <QCheckBox>
#include <QGridLayout>
#include <QMessageBox>
#include <QPushButton>

namespace graphtune {
namespace {

QString firstOf(const std::vector<std::string>& risks, std::size_t most)
{
    QStringList lines;
    for (const auto& risk : std::span(risks).first(std::min(most, risks.size())))
        lines << qs(risk);
    if (risks.size() > most)
        lines << QString("And %1 more.").arg(risks.size() - most);
    return lines.join('\n');
}

QString statusOf(const Document& document, const Trial& trial)
{
    const auto state = trial.start.outcome.predicted ? "predicted, not measured"
                       : !trial.applied()            ? "not applied"
                       : trial.end                   ? qs(trial.end->reason).toLower().chopped(1)
                       : document.isLive()           ? "alternating with the original"
                                                     : QString("ran until the end");
    return QString("Edit %1: %2").arg(&trial - document.current()->trials.data() + 1).arg(state);
}

} // namespace

void ApplyPanel::Answer::show(const QString& text, const QColor& ink, std::string_view explanation) const
{
    caption->setVisible(!text.isEmpty());
    setOrHide(headline, text);
    setTextColour(headline, ink);
    setOrHide(note, text.isEmpty() ? QString() : qs(explanation));
}

ApplyPanel::ApplyPanel(Document& document)
    : m_document(document), m_draft(makeLabel({}, Emphasis::Normal, "draft")),
      m_warning(makeLabel({}, Emphasis::Normal, "warning")),
      m_assumeNodePriority(new QCheckBox("Assume node priorities are on")), m_apply(new QPushButton),
      m_revert(new QPushButton("Revert")), m_status(makeLabel({}, Emphasis::Quiet, "trialStatus"))
{
    m_apply->setObjectName("apply");
    m_apply->setDefault(true);
    m_revert->setObjectName("revert");
    m_revert->setToolTip("Drop the edits, and run only the program's own graph");
    m_assumeNodePriority->setObjectName("assumeNodePriority");
    m_assumeNodePriority->setToolTip("A dump does not say whether the graph was instantiated with USE_NODE_PRIORITY");
    setTextColour(m_warning, colour(Role::Caution));

    auto* column = new QVBoxLayout(this);
    auto* buttons = new QHBoxLayout;
    auto* answers = new QGridLayout;
    buttons->addWidget(m_apply);
    buttons->addWidget(m_revert);
    column->addLayout(buttons);
    column->addWidget(m_draft);
    column->addWidget(m_warning);
    column->addWidget(m_assumeNodePriority);
    column->addSpacing(4);
    column->addWidget(m_status);
    column->addLayout(answers);
    column->addStretch();
    answers->setVerticalSpacing(3);
    answers->setColumnStretch(1, 1);
    const auto addAnswer = [&](const char* caption, const char* name) {
        const Answer answer{new QLabel(caption), makeLabel({}, Emphasis::Strong, name), makeLabel({}, Emphasis::Quiet)};
        answer.note->setObjectName(QString(name) + "Note");
        answer.note->setContentsMargins(0, 0, 0, 5);
        const int row = answers->rowCount();
        answers->addWidget(answer.caption, row, 0, Qt::AlignTop);
        answers->addWidget(answer.headline, row, 1);
        answers->addWidget(answer.note, row + 1, 1);
        return answer;
    };
    m_result = addAnswer("Result", "result");
    m_route = addAnswer("Route", "route");
    m_check = addAnswer("Check", "check");

    connect(m_apply, &QPushButton::clicked, this, &ApplyPanel::apply);
    connect(m_revert, &QPushButton::clicked, &document, &Document::revert);
    connect(&document, &Document::draftChanged, this, &ApplyPanel::refreshDraft);
    for (const auto signal : {&Document::currentChanged, &Document::trialChanged})
        connect(&document, signal, this, &ApplyPanel::refreshOutcome);
    refreshOutcome();
}

void ApplyPanel::apply()
{
    if (!m_document.canApply())
        return;
    const auto risks = risksOf(*m_document.current()->graph, m_document.draft());
    if (risks.empty() || !m_document.isLive()) {
        m_document.apply(false, m_assumeNodePriority->isChecked());
        return;
    }
    auto* question = new QMessageBox(QMessageBox::Warning, "Risky edit", {}, QMessageBox::Cancel, this);
    question->setTextFormat(Qt::PlainText);
    question->setText("This edit can change the program's results, or hang it. Revert cannot undo that.\n\n" +
                      firstOf(risks, 5));
    question->setAttribute(Qt::WA_DeleteOnClose);
    auto* confirm = question->addButton("Apply anyway", QMessageBox::DestructiveRole);
    confirm->setObjectName("confirmRisk");
    question->setDefaultButton(QMessageBox::Cancel);
    connect(confirm, &QPushButton::clicked, this, [this] { m_document.apply(true, false); });
    question->open();
}

void ApplyPanel::refreshDraft()
{
    const auto* current = m_document.current();
    const auto& draft = m_document.draft();
    m_apply->setText(m_document.isLive() ? "Apply" : "Predict");
    m_apply->setToolTip(m_document.isLive() ? "Alternate the edited graph with the original (Ctrl+Return)"
                                            : "Nothing is running: say what a driver should answer (Ctrl+Return)");
    m_apply->setEnabled(m_document.canApply());
    m_revert->setEnabled(m_document.canRevert());
    m_draft->setText(draft.empty() ? "No edits." : qs(summarize(*current->graph, draft)));
    m_assumeNodePriority->setVisible(current && !current->graph->flags &&
                                     attributesOf(draft).contains(Attribute::Priority));
    const auto risks = current ? risksOf(*current->graph, draft) : std::vector<std::string>();
    if (current && m_document.isLive() && !current->lockReason.empty())
        setOrHide(m_warning, "This graph cannot be edited. " + qs(current->lockReason));
    else
        setOrHide(m_warning, risks.empty() ? QString() : "Risky. " + firstOf(risks, 1));
}

void ApplyPanel::refreshOutcome()
{
    refreshDraft();
    const auto* trial = m_document.isApplying() ? nullptr : m_document.shownTrial();
    if (!trial) {
        setOrHide(m_status, m_document.isApplying()
                                ? "Applying… The first edit on a driver calibrates it, and an OpenCL "
                                  "edit waits for the next launch. Revert calls it off."
                                : "");
        for (const auto* answer : {&m_result, &m_route, &m_check})
            answer->show({}, {}, {});
        return;
    }
    const auto& graph = *m_document.current()->graph;
    const auto& outcome = trial->start.outcome;
    setOrHide(m_status, statusOf(m_document, *trial));
    // Lets a long enum name wrap at its underscores.
    m_result.show(qs(resultHeadline(graph.backend, outcome))
                      .replace("_ERROR_", "_ERROR_\u200b")
                      .replace("_UPDATE_", "_UPDATE_\u200b"),
                  colour(!outcome.result             ? Role::Text
                         : outcome.result->code == 0 ? Role::Good
                                                     : Role::Bad),
                  resultDetail(graph, outcome));
    m_route.show(qs(routeName(outcome.route)), colour(trial->applied() ? Role::Text : Role::Bad), outcome.routeNote);
    m_check.show(trial->applied() ? qs(checkName(outcome.check)) : QString(),
                 colour(outcome.check == Check::Confirmed ? Role::Good : Role::Caution), outcome.checkNote);
}

} // namespace graphtune
