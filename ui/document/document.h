#pragma once

#include "core/live/session.h"

#include <QStringDecoder>
#include <QTimer>
#include <QUndoGroup>
#include <QUndoStack>

namespace graphtune {

/// One open file or running program, and what the user is doing with it. Every panel follows this.
class Document : public QObject {
    Q_OBJECT

public:
    Document(Capture capture, QString title);
    Document(std::unique_ptr<Session> session, QString title);

    const QString& title() const { return m_title; }
    const Capture& capture() const { return m_capture; }
    bool isLive() const { return m_session != nullptr; }
    bool hasProgram() const { return m_hasProgram; }

    /// Null until there is a graph.
    const CapturedGraph* current() const;
    GraphId currentId() const { return m_current; }
    void setCurrent(GraphId id);

    /// In ascending order.
    const std::vector<NodeId>& selection() const { return m_selection; }
    std::vector<NodeId> selectedKernels() const;
    void select(std::vector<NodeId> nodes);

    /// The current graph's edits, applied or not.
    const Edits& draft() const;
    /// Changes in a row with the same positive `gesture` are undone together.
    void setDraft(Edits edits, const QString& description, int gesture = -1);
    QUndoGroup& undoGroup() { return m_undoGroup; }

    /// The trial that the panels show: the one chosen in the history, or else the latest. It can be null.
    const Trial* shownTrial() const;
    void showTrial(std::size_t position);

    bool isApplying() const;
    bool canApply() const;
    bool canRevert() const;
    /// On a graph that is not running, this predicts. `assumeNodePriority` matters only there.
    void apply(bool riskConfirmed, bool assumeNodePriority);
    void revert();
    void stop();

signals:
    /// More has been captured, or the program has ended.
    void captureChanged();
    void currentChanged();
    void selectionChanged();
    void draftChanged();
    /// The shown trial is another one, or an Apply has begun or been answered.
    void trialChanged();
    void outputReceived(const QString& text);
    void problem(const QString& message);
    void ended();

private:
    struct Editing {
        Edits draft;
        QUndoStack undoStack;
        TrialId awaited = 0;
        std::optional<std::size_t> shownTrial;
    };
    class DraftChange;

    const Editing& editing() const;
    void takeNews();

    QString m_title;
    Capture m_capture;
    std::unique_ptr<Session> m_session;
    bool m_hasProgram = false;
    QTimer m_newsTimer;
    QStringDecoder m_outputDecoder{QStringDecoder::Utf8};
    GraphId m_current = 0;
    std::vector<NodeId> m_selection;
    QUndoGroup m_undoGroup;
    std::map<GraphId, Editing> m_editing;
};

} // namespace graphtune
