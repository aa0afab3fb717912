#pragma once

#include "ui/document/panel_host.h"

class QCheckBox;
class QLabel;
class QPushButton;

namespace graphtune {

/// The draft with Apply and Revert, and under it the Result, Route and Check of the shown trial.
class ApplyPanel : public QWidget {
public:
    explicit ApplyPanel(PanelHost& host);

private:
    struct Answer {
        QLabel* caption;
        QLabel* headline;
        QLabel* note;

        void show(const QString& text, Role ink, std::string_view explanation) const;
    };

    /// Asks first if the draft is risky.
    void apply();
    void refreshScope();
    void refreshDraft();
    void refreshOutcome();

    Document& m_document;
    QLabel* m_draft;
    QLabel* m_warning;
    QCheckBox* m_assumeNodePriority;
    QCheckBox* m_toAll;
    QPushButton* m_apply;
    QPushButton* m_revert;
    QLabel* m_status;
    Answer m_result;
    Answer m_route;
    Answer m_check;
};

} // namespace graphtune
