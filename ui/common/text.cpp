#include "ui/common/text.h"

#include "ui/common/theme.h"

namespace graphtune {

QLabel* makeLabel(const QString& text, Emphasis emphasis, const char* objectName)
{
    auto* label = new QLabel;
    label->setTextFormat(Qt::PlainText);
    label->setText(text);
    label->setWordWrap(true);
    label->setObjectName(objectName);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    // A long word, such as a kernel's name, must not widen the panel.
    label->setMinimumWidth(1);
    auto font = label->font();
    font.setBold(emphasis == Emphasis::Strong || emphasis == Emphasis::Heading);
    font.setPointSizeF(font.pointSizeF() * (emphasis == Emphasis::Heading ? 1.25 : 1));
    label->setFont(font);
    if (emphasis == Emphasis::Quiet)
        setTextColour(label, colour(Role::QuietText));
    return label;
}

void setOrHide(QLabel* label, const QString& text)
{
    label->setText(text);
    label->setVisible(!text.isEmpty());
}

void setTextColour(QWidget* widget, const QColor& colour)
{
    auto palette = widget->palette();
    palette.setColor(QPalette::WindowText, colour);
    widget->setPalette(palette);
    widget->setForegroundRole(QPalette::WindowText);
}

} // namespace graphtune
