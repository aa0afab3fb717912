#pragma once

#include "core/capture/groups.h"
#include "core/session/session.h"

namespace graphtune {

/// Runs the short trials of a search or a sweep, one at a time, on one graph in each of the program's processes.
class TrialRunner {
public:
    struct Result {
        Trial trial;
        std::uint64_t launches = 0;
        double extraNanoseconds = 0; ///< That the program has lost to it.
    };

    /// Returns false if none of the identical graphs is left to run it on. Throws Error for edits that are not allowed.
    bool start(Session& session, const Capture& capture, std::span<const GraphId> identical, const Edits& edits,
               TrialOptions options);
    bool isRunning() const { return m_trial != 0; }

    /// Once the trial is over; or, with `cutShort`, as far as it has come, if it has begun.
    std::optional<Result> finish(const Capture& capture, bool cutShort = false);
    void callOff(Session& session);

private:
    std::vector<GraphId> m_targets; ///< The first one's launches are the evidence.
    TrialId m_trial = 0;
};

/// The median of its latest launches of the program's own exec; zero if none has been timed.
double usualNanoseconds(const CapturedGraph& graph);

} // namespace graphtune
