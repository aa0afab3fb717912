#pragma once

#include "core/model/topology/topology.h"

namespace graphtune {

/// Adds what `other` says of the same machine; where both speak, `other` wins. GPUs are matched by PCI address, or by
/// number where a source has no addresses. Throws Error if they cannot be the same machine, unless `isSameMachine`.
void merge(Topology& topology, const Topology& other, bool isSameMachine = false);

/// Puts the GPUs in order and works out what follows from the facts: distances from the PCI tree, a tree from
/// distances, and links through NVSwitches.
void complete(Topology& topology);

/// From the bridge that a part hangs on, upwards.
std::vector<std::size_t> bridgesAbove(const Topology& topology, const Place& place);

} // namespace graphtune
