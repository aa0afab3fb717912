#pragma once

#include "ui/window/workspace.h"

namespace graphtune {

/// Adds what only a capture of a program needs: its ranks, its notes, recipes and the timing of nodes.
/// `runAgain` starts the program anew with a recipe, and says whether its risks are confirmed. It can be null.
void addLivePanels(Workspace& workspace, const std::function<void(Recipe, bool)>& runAgain);

} // namespace graphtune
