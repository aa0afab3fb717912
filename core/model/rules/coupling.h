// Work that waits for other work, unseen by the GPU's scheduler, can hang when it is scheduled differently.
#pragma once

#include "core/model/edits.h"

namespace graphtune {

/// In percent. No kernel has more blocks resident under any other.
constexpr int largestCarveout = 100;

/// Whether the kernel is one of NCCL or a library like it, by its name.
bool communicates(const Node& node);

/// Whether the kernel itself shows that its blocks may wait for each other, or for another GPU.
bool isCoupledKernel(const Graph& graph, const Edits& edits, NodeId id);

/// Why any of the graph's kernels may take part in such a wait, whatever it is called; empty if nothing says so.
std::string structuralCoupling(const Graph& graph);

/// Why another start order can hang the graph; empty if it cannot.
std::string orderCoupling(const Graph& graph, const Edits& edits);

/// Why the edited carveout may leave a barrier across the grid short of blocks; empty if it cannot.
std::string residencyRisk(const Graph& graph, const Edits& edits, NodeId id);

/// Whether the edits are safe only as long as nothing is coupled.
bool dependsOnCoupling(const Edits& edits);

} // namespace graphtune
