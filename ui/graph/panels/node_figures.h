#pragma once

#include "ui/graph/graph_state.h"

namespace graphtune {

/// The selection's time, slack and occupancy, with a chart of the occupancy at every carveout.
QWidget* makeNodeFigures(GraphState& state);

} // namespace graphtune
