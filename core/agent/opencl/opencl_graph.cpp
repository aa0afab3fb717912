#include "core/agent/opencl/opencl_graph.h"

#include "core/agent/guard.h"
#include "core/analysis/update_rules.h"

#include <chrono>
#include <utility>

namespace graphtune {
namespace {

struct OpenClVariant : Variant {
    Retained<CommandBuffer> buffer;
};

std::int64_t hostClock()
{
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

cl_int statusOf(cl_event event)
{
    return infoValue<cl_int>(cl().clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
}

bool stillWaits(cl_event marker)
{
    // PoCL submits a command only once everything before it has ended.
    static const bool submittedMeansReady = platformVersion().contains("PoCL");
    return statusOf(marker) >= (submittedMeansReady ? CL_QUEUED : CL_SUBMITTED);
}

/// Times a launch by the host's clock, because a buffer's own profiling event covers only its last command.
class CallbackStopwatch final : public Stopwatch {
public:
    /// The launch starts when it is enqueued or when the work before it ends, whichever is later. A callback can be
    /// late on a busy CPU, so it gives the start only where that work is still running.
    CallbackStopwatch(std::int64_t enqueuedAt, cl_event earlierWork, cl_event launch)
        : m_start(stillWaits(earlierWork) ? stampAt(earlierWork) : std::make_shared<Stamp::element_type>(enqueuedAt)),
          m_end(stampAt(launch))
    {
    }

    std::optional<std::uint64_t> nanoseconds() override
    {
        const std::int64_t start = *m_start;
        const std::int64_t end = *m_end;
        if (start == waiting || end == waiting)
            return std::nullopt;
        return start == failed || end <= start ? 0 : end - start;
    }

private:
    /// Shared with the callback, which may come after the stopwatch has gone.
    using Stamp = std::shared_ptr<std::atomic<std::int64_t>>;

    static Stamp stampAt(cl_event event)
    {
        auto stamp = std::make_shared<std::atomic<std::int64_t>>(waiting);
        auto* forCallback = new Stamp(stamp);
        if (cl().clSetEventCallback(event, CL_COMPLETE, onComplete, forCallback) != CL_SUCCESS)
            onComplete(event, CL_INVALID_EVENT, forCallback);
        return stamp;
    }

    static constexpr std::int64_t waiting = 0;
    static constexpr std::int64_t failed = -1;

    static void CL_CALLBACK onComplete(cl_event /*event*/, cl_int status, void* data)
    {
        const std::unique_ptr<Stamp> stamp(static_cast<Stamp*>(data));
        **stamp = status == CL_COMPLETE ? hostClock() : failed;
    }

    Stamp m_start;
    Stamp m_end;
};

bool isPending(CommandBuffer buffer)
{
    return infoValue<cl_uint>(commandBuffers().getInfo, buffer, command_buffer::stateQuery) ==
           command_buffer::pendingState;
}

} // namespace

OpenClGraph::OpenClGraph(const std::shared_ptr<const Recording>& recording)
    : WatchedGraph(std::make_shared<const Graph>(recording->describe())),
      m_refusesOverlap(commandBuffers().hasPendingState() && !recording->allowsSimultaneousUse()),
      m_queue(recording->firstQueue()), m_recording(recording)
{
    if (const auto blocker = recording->blocker(); !blocker.empty())
        WatchedGraph::lock(blocker);
}

std::vector<ApplyCommand> OpenClGraph::takeWaiting()
{
    const std::lock_guard lock(m_waitingMutex);
    return std::exchange(m_waiting, {});
}

void OpenClGraph::apply(const ApplyCommand& command)
{
    std::unique_lock lock(m_waitingMutex);
    if (!isLocked()) {
        m_waiting.push_back(command);
        return;
    }
    lock.unlock();
    applyNow(command);
}

void OpenClGraph::revert(const std::string& reason)
{
    const std::lock_guard lock(m_buildMutex);
    for (const auto& command : takeWaiting())
        refuse(command, "It was called off before the program launched the graph again.");
    WatchedGraph::revert(reason);
}

void OpenClGraph::lock(const std::string& reason)
{
    WatchedGraph::lock(reason);
    for (const auto& command : takeWaiting())
        refuse(command, reason);
}

void OpenClGraph::release()
{
    retire();
    const std::lock_guard lock(m_launchMutex);
    m_recording.reset();
    m_lastVariantLaunch.reset();
}

std::shared_ptr<Variant> OpenClGraph::build(const ApplyCommand& command, const Variant* running, Outcome& outcome)
{
    const auto runningEdits = running ? running->edits : Edits();
    const auto changes = differences(runningEdits, command.edits);
    const auto sizeOf = [&](EditKey key) { return effectiveValue(graph(), command.edits, key).value_or(Value()); };
    auto variant = std::make_shared<OpenClVariant>();
    if (!graph().device || !graph().device->updatesInPlace) {
        outcome.resultNote = "This runtime cannot update a command buffer.";
    } else if (std::ranges::any_of(changes, [&](EditKey key) { return sizeOf(key).empty(); })) {
        outcome.resultNote = "An update cannot leave the size to the driver.";
    } else {
        auto spare = m_recording->replicate(runningEdits, true);
        outcome.result = UpdateResult();
        // One at a time, because the driver does not say which command it refused.
        for (const auto& key : changes) {
            LocalSizeUpdate update{spare.handles.at(key.node), {1, 1, 1}};
            const auto size = sizeOf(key);
            std::copy_n(size.begin(), std::min(size.size(), update.size.size()), update.size.begin());
            if (const auto status = commandBuffers().updateLocalSize(spare.buffer.get(), update);
                status != CL_SUCCESS) {
                outcome.result = UpdateResult{status, key.node};
                break;
            }
        }
        variant->buffer = std::move(spare.buffer);
    }
    chooseRoute(outcome, graph(), runningEdits, command.edits, command.calibration);
    if (outcome.route == Route::InstantiatedAfresh)
        variant->buffer = m_recording->replicate(command.edits, false).buffer;
    return variant;
}

bool OpenClGraph::lastVariantRuns() const
{
    return m_lastVariantLaunch && statusOf(m_lastVariantLaunch.get()) > CL_COMPLETE;
}

bool OpenClGraph::variantIsPending()
{
    const std::lock_guard lock(m_launchMutex);
    return lastVariantRuns();
}

cl_int OpenClGraph::launch(const Enqueue& request)
{
    const std::lock_guard lock(m_launchMutex);
    {
        const std::lock_guard building(m_buildMutex);
        for (const auto& command : takeWaiting())
            guarded([&] { applyNow(command); });
    }
    // The program must get the answers that its one buffer would have given.
    if (m_refusesOverlap && lastVariantRuns())
        return CL_INVALID_OPERATION;
    const auto plan = planLaunch();
    const auto* variant = static_cast<const OpenClVariant*>(plan.variant.get());
    if (variant && m_refusesOverlap && isPending(request.buffer))
        variant = nullptr;

    cl_event marker = nullptr;
    auto* queue = request.queueCount > 0 && request.queues ? request.queues[0] : m_queue;
    if (plan.timed)
        cl().clEnqueueMarkerWithWaitList(queue, request.waitCount, request.waitList, &marker);
    const Retained<cl_event> earlierWork(marker);
    const auto enqueuedAt = marker ? hostClock() : 0;

    cl_event done = nullptr;
    auto ours = request;
    ours.event = &done;
    ours.buffer = variant ? variant->buffer.get() : nullptr;
    const auto arm = variant && ours.send() == CL_SUCCESS ? Arm::Variant : Arm::Original;
    ours.buffer = request.buffer;
    if (const auto status = arm == Arm::Original ? ours.send() : CL_SUCCESS; status != CL_SUCCESS)
        return status;

    Retained<cl_event> event(done);
    std::unique_ptr<Stopwatch> stopwatch;
    if (marker)
        guarded([&] { stopwatch = std::make_unique<CallbackStopwatch>(enqueuedAt, marker, done); });
    if (request.event && cl().clRetainEvent(done) == CL_SUCCESS)
        *request.event = done;
    if (arm == Arm::Variant)
        m_lastVariantLaunch = std::move(event);
    finishLaunch(plan, arm, std::move(stopwatch));
    return CL_SUCCESS;
}

} // namespace graphtune
