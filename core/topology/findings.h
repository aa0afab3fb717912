#pragma once

#include "core/model/topology/topology.h"

namespace graphtune {

struct TopologyFinding {
    std::string id;
    std::string message;
};

/// What looks wrong with the interconnect, the worst first. Only what the sources show is judged.
std::vector<TopologyFinding> findingsOf(const Topology& topology);

/// How `second` differs from `first`, a sentence each. GPUs are paired by position, since a VM gives them other
/// addresses. What only one of them knows is not a difference.
std::vector<std::string> compareTopologies(const Topology& first, const Topology& second);

} // namespace graphtune
