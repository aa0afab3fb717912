#include "core/agent/exec/launch_order.h"

#include "core/agent/exec/event_timing.h"

namespace graphtune {

bool LaunchOrder::follow(StreamHandle stream, Arm arm) const
{
    // Also from the original to the original, or only that arm's time would hold the wait for another stream.
    if (!m_isMarked)
        return arm == Arm::Original;
    const auto& runtime = m_residence->runtime;
    if (runtime.streamWaitEvent(stream, m_lastLaunch.get(), 0) == exec_api::success)
        return true;
    const DriverScope scope(runtime);
    return arm == Arm::Original && runtime.awaitMarker(m_lastLaunch.get()) == exec_api::success;
}

// A reset acts at once rather than in stream order, so it has to wait until the variant's last launch has ended.
bool LaunchOrder::cacheIsClean()
{
    if (!m_lastWindowLaunch)
        return true;
    const DriverScope scope(*m_residence);
    const auto& runtime = m_residence->runtime;
    if (runtime.queryMarker(m_lastWindowLaunch.get()) == exec_api::success && runtime.resetCache())
        m_lastWindowLaunch.reset();
    return false;
}

void LaunchOrder::noteLaunch(StreamHandle stream, Arm arm, bool marked, bool heldCache)
{
    const auto& runtime = m_residence->runtime;
    const auto record = [&](Owned<EventHandle>& event) {
        if (!event)
            event = createEvent(m_residence, runtime.markerFlags());
        return event && runtime.eventRecord(event.get(), stream) == exec_api::success;
    };
    m_lastArm = arm;
    m_isMarked = marked && record(m_lastLaunch);
    if (!m_isMarked && arm == Arm::Variant) {
        const DriverScope scope(runtime);
        runtime.streamSynchronize(stream);
    }
    if (heldCache)
        record(m_lastWindowLaunch);
}

void LaunchOrder::dropEvents()
{
    m_isMarked = false;
    m_lastLaunch.reset();
    m_lastWindowLaunch.reset();
}

} // namespace graphtune
