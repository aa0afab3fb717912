#pragma once

#include "core/base/progress.h"
#include "core/layout/geometry.h"

namespace graphtune {

constexpr Size nodeSize{156, 40};

/// Lays the graph out from top to bottom. A node that holds other graphs becomes a box around them, with a heading
/// as high as a node.
Layout layOut(const Graph& graph, Progress& progress);

} // namespace graphtune
