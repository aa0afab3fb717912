#pragma once

#include "app/cli/report.h"
#include "core/session/partitions.h"
#include "core/topology/best_gpus.h"
#include "core/topology/findings.h"

namespace graphtune {

struct TopologyQuestions {
    std::optional<GpuChoice> choice;
    std::optional<std::vector<std::string>> differences;
    std::map<GpuPair, std::uint64_t> copies;
};

std::string topologyReport(const Topology& topology, const TopologyQuestions& questions, Style style);
std::string deviceReport(const std::vector<SplittableDevice>& devices, Style style);
std::string splitReport(const SplittableDevice& device, const Value& parts, Style style);
std::string scalingReport(const SplittableDevice& device, const std::vector<ScalingPoint>& points, Style style);

} // namespace graphtune
