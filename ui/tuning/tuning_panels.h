#pragma once

#include "ui/window/workspace.h"

namespace graphtune {

/// Adds the tuner and the sweep, for a program that is running. Their panels appear when they are first used.
void addTuningPanels(Workspace& workspace);

} // namespace graphtune
