#pragma once

#include "core/agent/opencl/platform.h"
#include "core/agent/watched_graph.h"

namespace graphtune {

cl_int statusOf(cl_event event);

/// Times a launch by the host's clock, because a buffer's own profiling event covers only its last command.
class CallbackStopwatch final : public Stopwatch {
public:
    /// The launch starts when it is enqueued or when the work before it ends, whichever is later. A callback can be
    /// late on a busy CPU, so it gives the start only where that work is still running.
    CallbackStopwatch(std::uint64_t enqueuedAt, cl_event earlierWork, cl_event launch);

    std::optional<std::uint64_t> nanoseconds() override;

    /// Shared with the callback, which may come after the stopwatch has gone.
    using Stamp = std::shared_ptr<std::atomic<std::uint64_t>>;

private:
    Stamp m_start;
    Stamp m_end;
};

} // namespace graphtune
