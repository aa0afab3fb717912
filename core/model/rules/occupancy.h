#pragma once

#include "core/model/edits.h"

namespace graphtune {

enum class OccupancyLimit { Warps, Registers, SharedMemory, Blocks };

std::string_view occupancyLimitName(OccupancyLimit limit);

/// In theory: what one multiprocessor can hold of a kernel, if the driver follows the carveout, which is a hint.
struct Occupancy {
    int blocksPerMultiprocessor = 0;
    double share = 0; ///< Of the multiprocessor's warps, from 0 to 1.
    OccupancyLimit limit = OccupancyLimit::Warps;

    bool operator==(const Occupancy&) const = default;
};

/// By CUDA's own calculator, with the edited carveout. Nothing unless the node is a CUDA kernel whose block, registers
/// and shared memory are known, on a device whose limits are.
std::optional<Occupancy> occupancyOf(const Graph& graph, const Edits& edits, NodeId node);

/// The occupancy from this carveout, in percent, up to the next step's.
struct OccupancyStep {
    int carveout = 0;
    Occupancy occupancy;
};

/// Over every carveout from 0 to 100. Empty where occupancyOf() gives nothing.
std::vector<OccupancyStep> occupancyByCarveout(const Graph& graph, NodeId node);

/// "50%, 8 blocks, limited by registers".
std::string formatOccupancy(const Occupancy& occupancy);

} // namespace graphtune
