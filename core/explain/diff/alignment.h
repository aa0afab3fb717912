#pragma once

#include "core/base/progress.h"
#include "core/explain/diff/node_facts.h"
#include "core/explain/diff/rewiring.h"
#include "core/explain/indexed_graph.h"

namespace graphtune::explain {

/// Pairs the nodes of two graphs so that few changes lead from one to the other. Paired nodes are in paired bodies.
///
/// Finding the fewest is NP-hard. This tries several quick plans, and stops at one that is provably as good as any.
Pairing align(const IndexedGraph& old, const IndexedGraph& fresh, NodeComparer& comparer, Progress& progress);

} // namespace graphtune::explain
