#pragma once

#include "core/graph/edits.h"
#include "core/graph/outcome.h"

namespace graphtune {

/// Why the driver allows no second exec of this graph, or why swapping it would be unsafe; empty if neither.
std::string variantBlocker(const Graph& graph);

/// The program's instantiation flags, with what the edits need.
std::uint64_t variantFlags(const Graph& graph, const Edits& edits);

/// Completes an outcome whose `result` is set: whether the exec that was updated from `running` to `edits` can
/// serve, and what the calibration says of that route.
void chooseRoute(Outcome& outcome, const Graph& graph, const Edits& running, const Edits& edits,
                 const Calibration& calibration);

/// What the documented rules say of a first Apply. `assumeNodePriority` stands in for flags that the file lacks.
Outcome predictOutcome(const Graph& graph, const Edits& edits, bool assumeNodePriority);

} // namespace graphtune
