#pragma once

#include "core/session/tuner/tuner.h"
#include "ui/document/document.h"

#include <QWidget>

class QCheckBox;
class QLabel;
class QProgressBar;
class QPushButton;
class QSpinBox;
class QTreeWidget;

namespace graphtune {

/// Runs the tuner on the document's program, and shows how far it is, its best edits and each one's share.
class TunerPanel : public QWidget {
    Q_OBJECT

public:
    explicit TunerPanel(Document& document);

    bool isRunning() const { return m_tuner && m_tuner->isRunning(); }
    void start();
    void stop();

signals:
    void started();
    /// The confirmed edits have been made the graphs' drafts.
    void found();

private:
    void advance();
    void conclude();
    void refresh();
    void listEdits();

    Document& m_document;
    std::optional<Tuner> m_tuner;
    TrialId m_userTrials = 0;
    QString m_listed;
    QPushButton* m_button;
    QCheckBox* m_freely;
    QSpinBox* m_launches;
    QCheckBox* m_windows;
    QLabel* m_verdict;
    QLabel* m_status;
    QLabel* m_objections;
    QProgressBar* m_progress;
    QTreeWidget* m_edits;
};

} // namespace graphtune
