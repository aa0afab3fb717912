#pragma once

#include "core/topology/sources/report.h"

namespace pugi {
class xml_node;
}

namespace graphtune {

// Each reads one tool's output as it stands, and throws Error where that is broken. The readers of text return
// nothing if the report holds no output of their tool.

std::optional<Topology> readNvidiaSmi(const Report& report);
std::optional<Topology> readAmdTables(const Report& report);
std::optional<Topology> readAmdJson(const Report& report);
std::optional<Topology> readP2pBandwidthTest(const Report& report);
std::optional<Topology> readTopologyQuery(const Report& report);
std::optional<Topology> readNvbandwidth(const Report& report);
Topology readNcclXml(const pugi::xml_node& system);
Topology readHwlocXml(const pugi::xml_node& root);

/// Everything that the text says of one machine, not yet completed; nothing if it is no topology. Throws Error.
std::optional<Topology> readTopology(std::string_view text);

} // namespace graphtune
