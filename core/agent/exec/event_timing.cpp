#include "core/agent/exec/event_timing.h"

#include "core/agent/guard.h"

#include <cmath>

namespace graphtune {

Owned<EventHandle> createEvent(const std::shared_ptr<const Residence>& residence, unsigned flags)
{
    const DriverScope scope(*residence);
    EventHandle event = nullptr;
    return {residence->runtime.eventCreate(&event, flags) == exec_api::success ? event : nullptr, {residence}};
}

Owned<EventHandle> EventPool::take()
{
    std::unique_lock lock(m_mutex);
    if (m_idle.empty()) {
        lock.unlock();
        return createEvent(m_residence, 0);
    }
    auto event = std::move(m_idle.back());
    m_idle.pop_back();
    return event;
}

void EventPool::giveBack(Owned<EventHandle> event)
{
    const std::lock_guard lock(m_mutex);
    if (event)
        guarded([&] { m_idle.push_back(std::move(event)); });
}

EventStopwatch::EventStopwatch(std::shared_ptr<EventPool> pool, StreamHandle stream,
                               std::unique_ptr<Tracer::Trace> trace)
    : m_pool(std::move(pool)), m_trace(std::move(trace)), m_start(m_pool->take()), m_end(m_pool->take()),
      m_recorded(m_start && m_end && record(m_start.get(), stream))
{
}

EventStopwatch::~EventStopwatch()
{
    m_pool->giveBack(std::move(m_start));
    m_pool->giveBack(std::move(m_end));
}

bool EventStopwatch::record(EventHandle event, StreamHandle stream) const
{
    return m_pool->residence().runtime.eventRecord(event, stream) == exec_api::success;
}

void EventStopwatch::stop(StreamHandle stream)
{
    m_recorded = m_recorded && record(m_end.get(), stream);
}

std::optional<std::uint64_t> EventStopwatch::nanoseconds()
{
    if (!m_recorded)
        return 0;
    const auto& residence = m_pool->residence();
    const DriverScope scope(residence);
    float milliseconds = 0;
    const auto status = residence.runtime.eventElapsedTime(&milliseconds, m_start.get(), m_end.get());
    if (status == exec_api::notReady)
        return std::nullopt;
    return status == exec_api::success && milliseconds > 0 ? std::llround(milliseconds * 1e6) : 0;
}

std::optional<Record> EventStopwatch::nodeTimes(GraphId graph, const Sample& launch)
{
    if (!m_trace)
        return std::nullopt;
    auto traced = m_trace->finish();
    traced.graph = graph;
    traced.launch = launch.launch;
    traced.trial = launch.arm == Arm::Variant ? launch.trial : 0;
    return traced;
}

} // namespace graphtune
