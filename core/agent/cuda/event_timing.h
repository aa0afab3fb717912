#pragma once

#include "core/agent/cuda/driver.h"
#include "core/agent/watched_graph.h"

namespace graphtune {

/// Null on failure.
Owned<CUevent> createEvent(const std::shared_ptr<const Residence>& residence, unsigned flags);

/// Timing events of one context, reused from launch to launch.
class EventPool {
public:
    explicit EventPool(std::shared_ptr<const Residence> residence) : m_residence(std::move(residence)) {}

    Owned<CUevent> take();
    void giveBack(Owned<CUevent> event);

private:
    std::shared_ptr<const Residence> m_residence;
    std::mutex m_mutex;
    std::vector<Owned<CUevent>> m_idle;
};

/// Events in the stream around a launch, so that its time starts when the work before it ends.
class EventStopwatch final : public Stopwatch {
public:
    EventStopwatch(std::shared_ptr<EventPool> pool, CUstream stream);
    ~EventStopwatch() override;

    void stop(CUstream stream);
    std::optional<std::uint64_t> nanoseconds() override;

private:
    std::shared_ptr<EventPool> m_pool;
    Owned<CUevent> m_start;
    Owned<CUevent> m_end;
    bool m_recorded;
};

} // namespace graphtune
