#include "core/agent/cuda/event_timing.h"

#include "core/agent/guard.h"

#include <cmath>

namespace graphtune {

Owned<CUevent> createEvent(const std::shared_ptr<const Residence>& residence, unsigned flags)
{
    const DriverScope scope(residence->context);
    CUevent event = nullptr;
    return {cuda().cuEventCreate(&event, flags) == CUDA_SUCCESS ? event : nullptr, {residence}};
}

Owned<CUevent> EventPool::take()
{
    std::unique_lock lock(m_mutex);
    if (m_idle.empty()) {
        lock.unlock();
        return createEvent(m_residence, CU_EVENT_DEFAULT);
    }
    auto event = std::move(m_idle.back());
    m_idle.pop_back();
    return event;
}

void EventPool::giveBack(Owned<CUevent> event)
{
    const std::lock_guard lock(m_mutex);
    if (event)
        guarded([&] { m_idle.push_back(std::move(event)); });
}

EventStopwatch::EventStopwatch(std::shared_ptr<EventPool> pool, CUstream stream)
    : m_pool(std::move(pool)), m_start(m_pool->take()), m_end(m_pool->take()),
      m_recorded(m_start && m_end && cuda().cuEventRecord(m_start.get(), stream) == CUDA_SUCCESS)
{
}

EventStopwatch::~EventStopwatch()
{
    m_pool->giveBack(std::move(m_start));
    m_pool->giveBack(std::move(m_end));
}

void EventStopwatch::stop(CUstream stream)
{
    m_recorded = m_recorded && cuda().cuEventRecord(m_end.get(), stream) == CUDA_SUCCESS;
}

std::optional<std::uint64_t> EventStopwatch::nanoseconds()
{
    if (!m_recorded)
        return 0;
    const DriverScope scope(m_start.get_deleter().residence->context);
    float milliseconds = 0;
    const auto result = cuda().eventElapsedTime(&milliseconds, m_start.get(), m_end.get());
    if (result == CUDA_ERROR_NOT_READY)
        return std::nullopt;
    return result == CUDA_SUCCESS && milliseconds > 0 ? std::llround(milliseconds * 1e6) : 0;
}

} // namespace graphtune
