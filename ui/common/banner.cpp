#include "ui/common/banner.h"

#include "ui/common/text.h"

#include <QHBoxLayout>
#include <QPushButton>
#include <QToolButton>

namespace graphtune {

Banner::Banner() : m_text(makeLabel()), m_button(new QPushButton)
{
    auto* close = new QToolButton;
    close->setText("✕");
    close->setAutoRaise(true);
    close->setAccessibleName("Dismiss");
    m_button->setObjectName("bannerAction");
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(12, 5, 6, 5);
    row->addWidget(m_text, 1);
    row->addWidget(m_button);
    row->addWidget(close);
    setAutoFillBackground(true);
    setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Maximum);
    hide();
    onThemeChange(this, [this] { restyle(); });
    connect(close, &QToolButton::clicked, this, &QWidget::hide);
    connect(m_button, &QPushButton::clicked, this, [this] {
        hide();
        std::exchange(m_action, {})();
    });
}

void Banner::restyle()
{
    QPalette colours;
    colours.setColor(QPalette::Window, tinted(colour(m_tone), 0.16F));
    setPalette(colours);
}

void Banner::say(Role tone, const QString& message, const QString& actionText, std::function<void()> action)
{
    m_tone = tone;
    restyle();
    m_text->setText(message);
    m_button->setText(actionText);
    m_button->setVisible(action != nullptr);
    m_action = std::move(action);
    show();
}

void Banner::withdrawOffer()
{
    if (m_action)
        hide();
}

QString Banner::message() const
{
    return isHidden() ? QString() : m_text->text();
}

} // namespace graphtune
