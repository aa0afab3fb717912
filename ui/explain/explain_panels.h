#pragma once

#include "ui/document/panel_host.h"

namespace graphtune {

QWidget* makeFindingsPanel(PanelHost& host, QDockWidget& dock);
QWidget* makeHealthPanel(PanelHost& host, QDockWidget& dock);
void addCompareCommands(PanelHost& host);

} // namespace graphtune
