#pragma once

#include "core/session/helper.h"

namespace graphtune {

struct MachineProbe {
    bool measure = false;
    bool withOpenCl = true;
    std::chrono::seconds patience{30};
    Environment environment = {};
    std::string host = {}; ///< Empty for this machine.
};

/// A machine's interconnect. A part that fails, hangs or is cancelled becomes a note, and the rest still stands.
Topology probeMachine(const MachineProbe& probe, Progress& progress);

} // namespace graphtune
