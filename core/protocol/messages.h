#pragma once

#include "core/capture/records.h"
#include "core/topology/partition.h"

namespace graphtune {

/// Where the agent finds its host. Without it, the agent only passes calls on.
constexpr const char* socketVariable = "GRAPHTUNE_SOCKET";
/// Set to 1 when the host may send edits. Otherwise the agent keeps no copies of graphs.
constexpr const char* editsVariable = "GRAPHTUNE_EDITS";

/// Holds a SubDeviceChoice.
constexpr const char* subDeviceVariable = "GRAPHTUNE_SUB_DEVICE";
/// Starts a line on which a probe prints its share done.
constexpr std::string_view progressPrefix = "graphtune-progress ";

struct ApplyCommand {
    GraphId graph = 0;
    TrialId trial = 0;
    Edits edits;
    std::uint64_t seed = 0;
    Calibration calibration;
};

struct RevertCommand {
    GraphId graph = 0;
};

/// What the host sends. Agents answer with records.
using Command = std::variant<ApplyCommand, RevertCommand>;

/// What a probe's process leaves behind. Each job fills in its own part.
struct ProbeResult {
    std::string failure;
    Calibration calibration;
    Topology topology;
    std::vector<SplittableDevice> devices;
    Value parts;
};

/// Each encoding is one line of JSON. Records are stored as encoded here, so a change to theirs is a new capture
/// format version. The decoders throw Error.
std::string encode(const Record& record);
std::string encode(const Command& command);
std::string encode(const ProbeResult& result);
std::string encode(const SubDeviceChoice& choice);
Record decodeRecord(std::string_view text);
Command decodeCommand(std::string_view text);
ProbeResult decodeProbeResult(std::string_view text);
SubDeviceChoice decodeSubDeviceChoice(std::string_view text);

} // namespace graphtune
