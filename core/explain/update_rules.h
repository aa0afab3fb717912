#pragma once

#include "core/model/edits.h"
#include "core/model/outcome.h"

namespace graphtune {

/// What the documented rules say of a first Apply. `assumeNodePriority` stands in for flags that the file lacks.
Outcome predictOutcome(const Graph& graph, const Edits& edits, bool assumeNodePriority);

} // namespace graphtune
