#pragma once

#include "core/capture/records.h"

namespace graphtune {

/// Where the agent finds its host. Without it, the agent only passes calls on.
constexpr const char* socketVariable = "GRAPHTUNE_SOCKET";
/// Set to 1 when the host may send edits. Otherwise the agent keeps no copies of graphs.
constexpr const char* editsVariable = "GRAPHTUNE_EDITS";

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

/// Each encoding is one line of JSON. Records are stored as encoded here, so a change to theirs is a new capture
/// format version. The decoders throw Error.
std::string encode(const Record& record);
std::string encode(const Command& command);
std::string encode(const Calibration& calibration);
Record decodeRecord(std::string_view text);
Command decodeCommand(std::string_view text);
Calibration decodeCalibration(std::string_view text);

} // namespace graphtune
