#include "core/agent/opencl/callback_stopwatch.h"

#include "core/base/clock.h"

namespace graphtune {
namespace {

using Stamp = CallbackStopwatch::Stamp;

constexpr std::uint64_t stampWaits = 0;
constexpr std::uint64_t stampFailed = 1;

bool stillWaits(cl_event marker)
{
    // PoCL submits a command only once everything before it has ended.
    static const bool submittedMeansReady = platformVersion().contains("PoCL");
    return statusOf(marker) >= (submittedMeansReady ? CL_QUEUED : CL_SUBMITTED);
}

void CL_CALLBACK stampCompletion(cl_event /*event*/, cl_int status, void* data)
{
    const std::unique_ptr<Stamp> stamp(static_cast<Stamp*>(data));
    **stamp = status == CL_COMPLETE ? steadyNanoseconds() : stampFailed;
}

Stamp stampAt(cl_event event)
{
    auto stamp = std::make_shared<Stamp::element_type>(stampWaits);
    auto* forCallback = new Stamp(stamp);
    if (cl().clSetEventCallback(event, CL_COMPLETE, stampCompletion, forCallback) != CL_SUCCESS)
        stampCompletion(event, CL_INVALID_EVENT, forCallback);
    return stamp;
}

} // namespace

cl_int statusOf(cl_event event)
{
    return infoValue<cl_int>(cl().clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
}

CallbackStopwatch::CallbackStopwatch(std::uint64_t enqueuedAt, cl_event earlierWork, cl_event launch)
    : m_start(stillWaits(earlierWork) ? stampAt(earlierWork) : std::make_shared<Stamp::element_type>(enqueuedAt)),
      m_end(stampAt(launch))
{
}

std::optional<std::uint64_t> CallbackStopwatch::nanoseconds()
{
    const std::uint64_t start = *m_start;
    const std::uint64_t end = *m_end;
    if (start == stampWaits || end == stampWaits)
        return std::nullopt;
    return start == stampFailed || end <= start ? 0 : end - start;
}

} // namespace graphtune
