#pragma once

#include "core/graph/edits.h"
#include "core/graph/outcome.h"
#include "core/topology/topology.h"
#include "core/tuning/arms.h"

#include <memory>
#include <variant>

namespace graphtune {

using GraphId = std::uint32_t;
/// One Apply. Zero stands for none.
using TrialId = std::uint32_t;

struct ProgramStarted {
    std::string name; ///< Without folder or arguments, which can hold secrets.
};

struct ProgramEnded {
    int exitCode = 0;
    int signal = 0;
    bool stopped = false; ///< At the user's request.
};

struct GraphAdded {
    GraphId graph = 0;
    std::shared_ptr<const Graph> content;
};

/// From now on the running graph takes no edits.
struct GraphLocked {
    GraphId graph = 0;
    std::string reason;
};

struct Sample {
    std::uint64_t launch = 0;
    std::uint64_t nanoseconds = 0;
    TrialId trial = 0;
    Arm arm = Arm::Original;
    bool counted = true; ///< False for a warm-up, and for a launch that was not the arm it should have been.

    bool operator==(const Sample&) const = default;
};

struct Launches {
    GraphId graph = 0;
    std::uint64_t total = 0; ///< So far, timed or not.
    std::vector<Sample> samples;
};

struct TrialStarted {
    GraphId graph = 0;
    TrialId trial = 0;
    Edits edits;
    Outcome outcome;
    Schedule schedule;
    std::uint64_t launch = 0;
};

struct TrialEnded {
    GraphId graph = 0;
    TrialId trial = 0;
    std::uint64_t launch = 0;
    std::string reason;
};

struct MachineProbed {
    std::shared_ptr<const Topology> topology;
};

/// What agents send and capture files hold.
using Record = std::variant<ProgramStarted, ProgramEnded, GraphAdded, GraphLocked, Launches, TrialStarted, TrialEnded,
                            MachineProbed>;

} // namespace graphtune
