#pragma once

#include "core/agent/exec/runtime.h"
#include "core/agent/exec/tracer.h"
#include "core/agent/watched_graph.h"

namespace graphtune {

/// Null on failure.
Owned<EventHandle> createEvent(const std::shared_ptr<const Residence>& residence, unsigned flags);

/// Timing events of one context, reused from launch to launch.
class EventPool {
public:
    explicit EventPool(std::shared_ptr<const Residence> residence) : m_residence(std::move(residence)) {}

    const Residence& residence() const { return *m_residence; }
    Owned<EventHandle> take();
    void giveBack(Owned<EventHandle> event);

private:
    std::shared_ptr<const Residence> m_residence;
    std::mutex m_mutex;
    std::vector<Owned<EventHandle>> m_idle;
};

/// Events in the stream around a launch, so that its time starts when the work before it ends.
class EventStopwatch final : public Stopwatch {
public:
    /// `trace` can be null.
    EventStopwatch(std::shared_ptr<EventPool> pool, StreamHandle stream, std::unique_ptr<Tracer::Trace> trace);
    ~EventStopwatch() override;

    void stop(StreamHandle stream);
    std::optional<std::uint64_t> nanoseconds() override;
    std::optional<Record> nodeTimes(GraphId graph, const Sample& launch) override;

private:
    bool record(EventHandle event, StreamHandle stream) const;

    std::shared_ptr<EventPool> m_pool;
    std::unique_ptr<Tracer::Trace> m_trace;
    Owned<EventHandle> m_start;
    Owned<EventHandle> m_end;
    bool m_recorded;
};

} // namespace graphtune
