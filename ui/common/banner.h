#pragma once

#include "ui/common/theme.h"

#include <QFrame>

#include <functional>

class QLabel;
class QPushButton;

namespace graphtune {

/// A message in the window, in place of a dialog. It can offer one action.
class Banner : public QFrame {
    Q_OBJECT

public:
    Banner();

    void say(Role tone, const QString& message, const QString& actionText = {}, std::function<void()> action = {});
    /// Hides a message that offers an action, and leaves any other.
    void withdrawOffer();
    /// Empty while it is hidden.
    QString message() const;

private:
    void restyle();

    Role m_tone = Role::Selection;
    QLabel* m_text;
    QPushButton* m_button;
    std::function<void()> m_action;
};

} // namespace graphtune
