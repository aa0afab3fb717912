#pragma once

#include "core/model/graph.h"
#include "core/model/topology/topology.h"

namespace graphtune {

struct Part {
    enum class Kind { Gpu, Nic, Bridge, Numa, Fabric };

    Kind kind = Kind::Gpu;
    std::size_t index = 0;

    auto operator<=>(const Part&) const = default;
};

/// Whether the GPU's NVLinks lead to switches: as listed, or because it has more peers' worth than any GPU has links.
bool isOnFabric(const Topology& topology, std::size_t gpu);

struct PairRoute {
    std::vector<Part> parts; ///< From one GPU to the other; only those two if the way is unknown.
    bool overPcie = false;
    std::string text;
};

PairRoute routeBetween(const Topology& topology, GpuPair pair);

/// What nvidia-smi would print for the pair: "NV2", "PIX", or "XGMI"; "none" if it has no direct link; "?" if it is
/// unknown.
std::string connectionCode(const Connection& connection);

/// The metrics that any pair has.
std::vector<Metric> pairMetrics(const Topology& topology);
/// With its unit.
std::string metricHeading(Metric metric);

/// The bytes that one launch of the graph copies between GPUs of this topology.
std::map<GpuPair, std::uint64_t> copiesBetweenGpus(const Topology& topology, const Graph& graph);

std::vector<Field> gpuFacts(const Topology& topology, std::size_t gpu);
std::vector<Field> partFacts(const Topology& topology, Part part);
std::vector<Field> pairFacts(const Topology& topology, GpuPair pair);
std::vector<Field> machineFacts(const Topology& topology);

/// The NICs that are equally nearest to a GPU, with how near; empty if no distance is known.
std::string nearestNics(const Topology& topology, std::size_t gpu);

} // namespace graphtune
