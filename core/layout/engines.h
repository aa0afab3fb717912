#pragma once

#include "core/layout/geometry.h"

namespace graphtune {

/// Graphviz's `dot`. It cannot be interrupted, and its time grows steeply with size.
Layout layOutWithDot(const Diagram& diagram);

/// Ranks by longest path, in near-linear time. Edges that skip ranks may pass behind nodes.
Layout layOutInRanks(const Diagram& diagram);

} // namespace graphtune
