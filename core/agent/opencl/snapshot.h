#pragma once

#include "core/agent/opencl/stage_plan.h"

#include <chrono>

namespace graphtune {

/// Copies of a buffer's programs and memory objects as one launch finds them, in a nameless file.
class Snapshot {
public:
    /// Enqueues the copying after the events, and does not wait for it: the queue may be waiting for the program. The
    /// launch has to wait for the events that this adds to `reads`. Throws Error.
    Snapshot(StagePlan plan, cl_command_queue queue, std::span<const cl_event> waitList,
             std::vector<Retained<cl_event>>& reads);

    /// Whether the copying has ended by then. Throws Error if it has failed.
    bool waitFor(std::chrono::milliseconds patience) const;

    const rehearsal::Stage& stage() const { return m_stage; }
    int descriptor() const;

    struct File;

private:
    rehearsal::Stage m_stage;
    std::shared_ptr<File> m_file; ///< Shared with the reads, which may outlast this.
};

} // namespace graphtune
