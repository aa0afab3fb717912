#include "core/agent/opencl/opencl_graph.h"

#include "core/agent/agent.h"
#include "core/agent/guard.h"
#include "core/agent/opencl/single_commands.h"
#include "core/analysis/edit_rules.h"
#include "core/analysis/variant_rules.h"
#include "core/base/clock.h"

#include <utility>

namespace graphtune {
namespace {

struct OpenClVariant : Variant {
    Retained<CommandBuffer> buffer; ///< Null until it is needed, and again after the program has updated its own.
};

bool isPending(CommandBuffer buffer)
{
    return infoValue<cl_uint>(commandBuffers().getInfo, buffer, command_buffer::stateQuery) ==
           command_buffer::pendingState;
}

} // namespace

OpenClGraph::OpenClGraph(std::shared_ptr<Recording> recording, const StoredGraph& described, std::uint64_t nanoseconds)
    : WatchedGraph(described, nanoseconds),
      m_refusesOverlap(commandBuffers().hasPendingState() && !recording->allowsSimultaneousUse()),
      m_queue(recording->firstQueue()), m_described(described), m_recording(std::move(recording))
{
    if (const auto blocker = m_recording->blocker(); !blocker.empty())
        WatchedGraph::lock(blocker, Route::NotApplied);
    if (!Agent::settings().recipe.rules.empty())
        followRecipe();
}

Graph& OpenClGraph::graph()
{
    if (!m_graph)
        m_graph = *m_described.borrow();
    return *m_graph;
}

void OpenClGraph::followRecipe()
{
    auto matched = matchRecipe(graph());
    if (!matched)
        return;
    matched->graph = id();
    if (matched->problem.empty())
        matched->problem = m_recording->blocker();
    if (matched->problem.empty())
        m_recipeEdits = matched->edits;
    pinRecipe();
    post(std::move(*matched));
}

void OpenClGraph::pinRecipe()
{
    if (m_recipeEdits.empty() || isLocked() || variant())
        return;
    const auto pinned = std::make_shared<OpenClVariant>();
    pinned->edits = m_recipeEdits;
    pin(pinned);
}

void OpenClGraph::apply(const ApplyCommand& command)
{
    if (!postpone(command))
        applyNow(command, false);
}

void OpenClGraph::revert(const std::string& reason)
{
    const std::lock_guard lock(m_buildMutex);
    WatchedGraph::revert(reason);
}

void OpenClGraph::release()
{
    retire();
    const std::lock_guard lock(m_launchMutex);
    m_recording.reset();
    m_lastVariantLaunch.reset();
}

void OpenClGraph::followUpdate(cl_int status, std::uint64_t nanoseconds, cl_uint count, const cl_uint* types,
                               const DispatchConfig* const* configs)
{
    noteUpdate({status, std::nullopt}, nanoseconds);
    const std::lock_guard guard(m_launchMutex);
    if (isLocked())
        return;
    // Only the revisions that we can update through ourselves have these arguments.
    bool followed = status == CL_SUCCESS && graph().device && graph().device->updatesInPlace;
    for (cl_uint at = 0; followed && at < count; ++at)
        followed = types[at] == command_buffer::dispatchConfigType && m_recording->followUpdate(*configs[at], graph());
    if (!followed)
        lock("An update of the program's own failed, or changed more than sizes, which a variant cannot follow.",
             Route::NotApplied);
    else if (const auto running = variant())
        static_cast<OpenClVariant&>(*running).buffer.reset();
}

std::shared_ptr<Variant> OpenClGraph::build(const ApplyCommand& command, const Variant* running, Outcome& outcome)
{
    requireAllowed(graph(), command.edits, command.riskConfirmed);
    if (command.traced) {
        outcome.route = Route::InstantiatedAfresh;
        return std::make_shared<OpenClVariant>();
    }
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

CommandBuffer OpenClGraph::bufferOf(Variant& variant)
{
    auto& buffer = static_cast<OpenClVariant&>(variant).buffer;
    try {
        if (!buffer) {
            requireValid(graph(), variant.edits);
            buffer = m_recording->replicate(variant.edits, false).buffer;
        }
    } catch (const std::exception& error) {
        guarded([&] {
            post(Noted{fmt::format("An edit was dropped while the program ran. {}", error.what())});
            m_recipeEdits.clear();
            dropVariant("It no longer fits the program's buffer.");
        });
    }
    return buffer.get();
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

void OpenClGraph::handOver(Retained<cl_event> done, const Enqueue& request, bool ranOurs)
{
    if (request.event && cl().clRetainEvent(done.get()) == CL_SUCCESS)
        *request.event = done.get();
    m_lastVariantLaunch = ranOurs ? std::move(done) : m_refusesOverlap ? nullptr : std::move(m_lastVariantLaunch);
}

std::optional<cl_int> OpenClGraph::launchSingly(const Enqueue& request, cl_command_queue queue, const Plan& plan)
{
    std::optional<SingleCommands> commands;
    try {
        const auto edits = plan.variant ? plan.variant->edits : Edits();
        requireValid(graph(), edits);
        commands.emplace(*m_recording, edits, queue,
                         std::span(request.waitList, request.waitList ? request.waitCount : 0));
    } catch (const std::exception& error) {
        trace(0);
        guarded([&] {
            post(Noted{fmt::format("The nodes could not be timed. {}", error.what())});
            if (plan.variant && plan.trial != 0)
                dropVariant("Its nodes could not be timed.");
        });
        return std::nullopt;
    }
    auto sent = commands->send();
    if (sent.status == CL_SUCCESS) {
        handOver(std::move(sent.done), request, true);
        finishLaunch(plan, plan.variant ? Arm::Variant : Arm::Original, std::move(sent.stopwatch));
    }
    return sent.status;
}

cl_int OpenClGraph::launchAsPlanned(const Enqueue& request)
{
    if (hasWaiting()) {
        const std::lock_guard building(m_buildMutex);
        applyWaiting();
    }
    guarded([&] { pinRecipe(); });
    // The program must get the answers that its one buffer would have given.
    if (m_refusesOverlap && lastVariantRuns())
        return CL_INVALID_OPERATION;
    auto plan = planLaunch();
    const bool mayReplace = (plan.variant || plan.traced) && !(m_refusesOverlap && isPending(request.buffer));
    auto* queue = request.queueCount > 0 && request.queues ? request.queues[0] : m_queue;
    if (plan.traced && mayReplace)
        if (const auto status = launchSingly(request, queue, plan))
            return *status;
    plan.traced = false;
    auto ours = request;
    ours.buffer = plan.variant && mayReplace ? bufferOf(*plan.variant) : nullptr;

    cl_event marker = nullptr;
    if (plan.timed)
        cl().clEnqueueMarkerWithWaitList(queue, request.waitCount, request.waitList, &marker);
    const Retained<cl_event> earlierWork(marker);
    const auto enqueuedAt = marker ? steadyNanoseconds() : 0;

    cl_event done = nullptr;
    ours.event = &done;
    const auto arm = ours.buffer && ours.send() == CL_SUCCESS ? Arm::Variant : Arm::Original;
    ours.buffer = request.buffer;
    if (const auto status = arm == Arm::Original ? ours.send() : CL_SUCCESS; status != CL_SUCCESS)
        return status;

    std::unique_ptr<Stopwatch> stopwatch;
    if (marker)
        guarded([&] { stopwatch = std::make_unique<CallbackStopwatch>(enqueuedAt, marker, done); });
    handOver(Retained<cl_event>(done), request, arm == Arm::Variant);
    finishLaunch(plan, arm, std::move(stopwatch));
    return CL_SUCCESS;
}

} // namespace graphtune
