#pragma once

#include "ui/document/panel_host.h"

namespace graphtune {

/// Each appears when its command is first used.
QWidget* makeTunerPanel(PanelHost& host, QDockWidget& dock);
QWidget* makeSweepPanel(PanelHost& host, QDockWidget& dock);

} // namespace graphtune
