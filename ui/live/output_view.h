#pragma once

#include "ui/document/document.h"

#include <QWidget>

namespace graphtune {

/// What the program prints, as a terminal would show it.
QWidget* makeOutputView(Document& document);

} // namespace graphtune
