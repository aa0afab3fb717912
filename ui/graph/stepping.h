#pragma once

#include "ui/graph/look.h"

namespace graphtune {

/// Where an arrow key leads: along an edge in the layout's direction, and to the next box in the row across it.
std::optional<BoxId> boxTowards(const Drawing& drawing, BoxId from, Qt::Key key);

/// The first box that is not a frame, from this one on.
BoxId firstPlainBox(const Scene& scene, BoxId box);

} // namespace graphtune
