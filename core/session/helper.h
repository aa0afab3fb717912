#pragma once

#include "core/base/progress.h"
#include "core/record/messages.h"
#include "core/session/process.h"

#include <chrono>

namespace graphtune {

struct HelperCall {
    std::vector<std::string> arguments;
    /// It is killed when it has neither ended nor made progress for this long.
    std::chrono::seconds patience;
    Environment environment = {};
    std::string program = "graphtune-probe";
    /// The part of the caller's progress that this call makes up.
    double progressFrom = 0;
    double progressTo = 0;
    std::string host = {}; ///< Empty for this machine.
};

/// Runs one of our probes in a child process, so that a driver that crashes or hangs takes only that along.
/// Throws Error if it does, and Cancelled.
ProbeResult runHelper(const HelperCall& call, Progress& progress);

} // namespace graphtune
