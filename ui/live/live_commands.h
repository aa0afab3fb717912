#pragma once

#include "ui/document/panel_host.h"

namespace graphtune {

/// Starts the program anew with a recipe, and says whether its risks are confirmed.
using RunAgain = std::function<void(Recipe, bool)>;

void addRecipeCommands(PanelHost& host);
/// For a program that this window started.
void addProgramCommands(PanelHost& host, const RunAgain& runAgain);
/// Puts the capture's latest note in the banner, now and as more arrive.
void showNotes(PanelHost& host);

} // namespace graphtune
