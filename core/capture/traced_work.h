#pragma once

#include "core/record/records.h"

namespace graphtune {

/// Finds the node of each piece of traced work, by its kind, its kernel and its place among the repeats of that.
/// Where the graph has another number of such nodes than ran, they get no time rather than a wrong one.
NodeTimes nodeTimesOf(const WorkTraced& traced, const StoredGraph& graph);

} // namespace graphtune
