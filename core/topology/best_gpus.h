#pragma once

#include "core/model/topology/topology.h"

namespace graphtune {

/// How well each pair of GPUs is joined: larger is better. From measured bandwidth if every pair has one, and
/// otherwise from the kind and width of the link. The distance on the bus breaks ties.
struct PairScores {
    explicit PairScores(const Topology& topology);

    std::vector<std::vector<std::int64_t>> values;
    bool measured = true;
};

struct GpuChoice {
    std::vector<std::size_t> gpus;
    bool proven = true; ///< False if the search stopped early, on a large and irregular machine.
    std::string commandLine;
    std::string reason;
};

/// The `count` visible GPUs whose weakest pair is strongest; among those, the ones with the best sum over all pairs;
/// and among those, the lowest numbers. Throws Error if there are not that many.
GpuChoice bestGpus(const Topology& topology, std::size_t count);

/// The GPUs that a job can use together: the visible ones of the vendor that has most.
std::vector<std::size_t> usableGpus(const Topology& topology);

} // namespace graphtune
