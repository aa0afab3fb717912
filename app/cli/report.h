#pragma once

#include "app/cli/terminal.h"
#include "core/capture/capture.h"

namespace graphtune {

// Each returns a whole document for standard output.

std::string captureReport(const Capture& capture, bool withNodes, Style style);
/// Of one edit. The trials after the first are of identical graphs.
std::string trialReport(const std::vector<std::pair<const CapturedGraph*, const Trial*>>& trials, Style style);

} // namespace graphtune
