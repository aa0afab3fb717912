#pragma once

#include "core/agent/opencl/rehearsal_process.h"
#include "core/agent/opencl/snapshot.h"

namespace graphtune {

/// Tries work-group sizes and times commands for one command buffer, away from the program's data. It runs inside the
/// program's launch and holds that up, so that the device is quiet meanwhile. core/record/rehearsal.h has the terms.
class Rehearsals {
public:
    /// Takes a snapshot, unless there is one that fits. Returns false while the copying goes on; the launch then has
    /// to wait for the events that were added to `reads`. If there can be no snapshot, the calls below throw why.
    bool prepare(const Recording& recording, cl_command_queue queue, std::span<const cl_event> waitList,
                 std::vector<Retained<cl_event>>& reads);

    /// The edits that must not meet the program's data. With `riskConfirmed`, only those that crash or hang.
    std::vector<RuledOut> judge(const Edits& edits, bool riskConfirmed);
    /// The commands' times, one after another, in each of some runs.
    std::vector<std::vector<NodeSpan>> time(const Edits& edits, std::uint64_t runs);
    /// As the snapshot has them.
    const std::vector<rehearsal::Command>& commands() const { return snapshot().stage().commands; }

    /// Frees the copies and the process. What has been found out is kept.
    void end();
    void endIfUnused();

private:
    using Verdict = std::optional<Objection>;

    const Snapshot& snapshot() const;
    void startProcess();
    rehearsal::Answer ask(const rehearsal::Step& step, std::chrono::nanoseconds patience);
    /// On the program's data, and unless `ownDataOnly` then on random data.
    Verdict check(rehearsal::Step step, bool ownDataOnly);
    Verdict verdictOn(NodeId node, const Value& size, bool riskConfirmed);

    std::optional<Snapshot> m_snapshot;
    bool m_isCopying = false;
    std::string m_failure; ///< Why there is no snapshot.
    std::optional<RehearsalProcess> m_process;
    std::chrono::nanoseconds m_runTime{}; ///< At most, of all commands.
    std::chrono::steady_clock::time_point m_lastUse;
    // By command rather than by node, so that a launch which repeats is checked once.
    std::map<rehearsal::Command, Verdict> m_orders;
    std::map<std::pair<rehearsal::Command, Value>, Verdict> m_sizes;
};

} // namespace graphtune
