#pragma once

#include <QScrollArea>

namespace graphtune {

/// Puts a panel in a frame that scrolls up and down.
inline QWidget* scrolling(QWidget* content)
{
    auto* area = new QScrollArea;
    area->setWidget(content);
    area->setWidgetResizable(true);
    area->setFocusPolicy(Qt::ClickFocus);
    area->setFrameShape(QFrame::NoFrame);
    area->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    area->setMinimumWidth(280);
    return area;
}

} // namespace graphtune
