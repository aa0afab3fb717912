#pragma once

#include "core/capture/groups.h"
#include "core/session/variant_owner.h"

namespace graphtune {

/// Runs the short trials of a search or a sweep, one at a time, on one graph in each of the program's processes.
class TrialRunner {
public:
    struct Result {
        Trial trial;
        std::uint64_t launches = 0;
        double extraNanoseconds = 0; ///< That the program has lost to it.
    };

    explicit TrialRunner(Claim claim) : m_claim(std::move(claim)) {}

    const Claim& claim() const { return m_claim; }

    /// On identical graphs that take edits; returns false if there are none. Throws Error for edits that are not
    /// allowed.
    bool start(const Capture& capture, std::span<const GraphId> editable, const Edits& edits, TrialOptions options);
    bool isRunning() const { return m_trial != 0; }

    /// Once the trial is over.
    std::optional<Result> finish(const Capture& capture);
    /// Ends the trial, and gives it as far as it has come, if it has begun.
    std::optional<Result> callOff(const Capture& capture);

private:
    std::optional<Result> takeResult(const Capture& capture);

    Claim m_claim;
    std::vector<GraphId> m_targets; ///< The first one's launches are the evidence.
    TrialId m_trial = 0;
};

/// The median of its latest launches of the program's own exec; zero if none has been timed.
double usualNanoseconds(const CapturedGraph& graph);

} // namespace graphtune
