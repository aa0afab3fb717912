#pragma once

#include "core/graph/edits.h"
#include "core/graph/outcome.h"

namespace graphtune {

/// What the documented rules say of a first Apply. `assumeNodePriority` stands in for flags that the file lacks.
Outcome predictOutcome(const Graph& graph, const Edits& edits, bool assumeNodePriority);

} // namespace graphtune
