// The part of ExecGraph that follows the program's own changes to its exec.

#include "core/agent/agent.h"
#include "core/agent/exec/exec_graph.h"
#include "core/agent/guard.h"
#include "core/base/clock.h"

#include <utility>

namespace graphtune {
namespace {

/// Reading two whole graphs is slow, and a program whose updates keep failing shows the same thing each time.
constexpr int maxFailuresPerGraph = 2;
constexpr int maxFailuresPerProcess = 16;
std::atomic<int> failuresReported = 0;

} // namespace

void ExecGraph::unpin()
{
    if (isPinned())
        aside(m_runtime, m_residence->context, [&] {
            dropVariant({});
            if (static std::atomic<bool> said = false; !said.exchange(true))
                post(Noted{"The recipe's branch order is dropped from graphs that are changed while they run."});
        });
}

void ExecGraph::mirror(const std::function<void(ExecVariant&)>& change)
{
    const auto running = variant();
    if (!running)
        return;
    const std::lock_guard lock(m_launchMutex);
    try {
        change(static_cast<ExecVariant&>(*running));
    } catch (const std::exception& error) {
        dropVariant(error.what());
    }
}

void ExecGraph::followUpdate(GraphHandle source, bool clone)
{
    const auto began = steadyNanoseconds();
    std::string problem;
    try {
        m_copy.loseTrack();
        m_copy.take(source, Skeleton::of(m_runtime, source), clone);
    } catch (const Error& error) {
        problem = error.what();
    }
    mirror([&](ExecVariant& running) {
        if (!m_copy.current())
            throw Error("{}", problem);
        running.catchUp(*m_copy.current());
    });
    chargeTrial(steadyNanoseconds() - began);
    if (m_copy.current())
        applyWaiting();
    else if (!problem.empty())
        refuseWaiting(problem, Route::AtNextStart);
}

void ExecGraph::reportFailure(GraphHandle source, const UpdateAnswer& answer, std::uint64_t nanoseconds)
{
    // No driver promises that a failed update leaves the exec as it was, and HIP's does not.
    m_copy.loseTrack();
    dropVariant("An update of the program's own failed.");
    std::optional<Skeleton> refused;
    if (answer.status == exec_api::updateFailure && Agent::settings().timed)
        guarded([&] { refused = Skeleton::of(m_runtime, source); });
    const auto update =
        noteUpdate({answer.code(), refused ? refused->find(answer.errorNode) : std::nullopt}, nanoseconds);
    if (!refused || m_reportedFailures >= maxFailuresPerGraph || failuresReported >= maxFailuresPerProcess)
        return;
    ++m_reportedFailures;
    ++failuresReported;
    const auto read = [&](const Skeleton& skeleton) {
        return std::make_shared<const Graph>(describeGraph(m_runtime, skeleton, m_flags).unpack());
    };
    post(UpdateFailed{id(), update, m_copy.latest() ? read(m_copy.latest()->skeleton) : nullptr, read(*refused)});
}

Status ExecGraph::update(GraphHandle source, const std::function<UpdateAnswer()>& real)
{
    const std::lock_guard lock(m_driverMutex);
    m_programChangesIt = true;
    unpin();
    std::optional<Restorer> restorer;
    if (m_recipe && source)
        aside(m_runtime, m_residence->context, [&] {
            const auto leftOut = m_recipe->rewrite(Skeleton::of(m_runtime, source), restorer.emplace());
            if (!leftOut.empty() && !std::exchange(m_reportedRecipe, true))
                post(Noted{"An update of the program's went without some of the recipe's edits. " + leftOut});
        });
    const auto began = steadyNanoseconds();
    const auto answer = real();
    const auto took = steadyNanoseconds() - began;

    if (answer.status != exec_api::success) {
        aside(m_runtime, m_residence->context, [&] { reportFailure(source, answer, took); });
    } else {
        noteUpdate({}, took);
        // Without edits, a copy still serves as the last good graph beside one that is refused.
        const bool clone =
            !isLocked() && (variant() || hasWaiting() || (Agent::settings().timed && ProgramCopy::isAffordable()));
        if (clone || (m_copy.namesNodes() && !isLocked()))
            aside(m_runtime, m_residence->context, [&] { followUpdate(source, clone); });
        else
            m_copy.loseTrack();
    }
    if (restorer)
        aside(m_runtime, m_residence->context, [&] { restorer.reset(); });
    return answer.status;
}

void ExecGraph::followParameters(NodeHandle node, const std::function<bool(NodeHandle)>& onGraph,
                                 const std::function<bool(ExecHandle, NodeHandle)>& onExec)
{
    const std::lock_guard lock(m_driverMutex);
    unpin();
    if (isLocked() || !Agent::settings().takesEdits)
        return;
    m_programChangesIt = true;
    aside(m_runtime, m_residence->context, [&] {
        std::optional<NodeId> id;
        guarded([&] { id = m_copy.idOf(node); });
        const auto* copy = m_copy.current();
        if (!id || !copy || !onGraph(copy->skeleton.nodes[*id].handle))
            m_copy.fallBehind();
        mirror([&](ExecVariant& running) {
            if (!m_copy.current() || !onExec(running.exec.get(), running.origin.skeleton.nodes[*id].handle))
                throw Error("The program has changed a node in a way that a variant cannot follow.");
            running.editor.requireSameKernels(copy->skeleton, id);
        });
    });
}

void ExecGraph::beforeDisabling(ExecHandle exec)
{
    const std::lock_guard lock(m_launchMutex);
    if (m_order.lastWasVariant() && m_residence->alive)
        aside(m_runtime, m_residence->context, [&] { m_runtime.settle(exec); });
}

void ExecGraph::followEnabling(NodeHandle node, unsigned enabled)
{
    const std::lock_guard guard(m_driverMutex);
    unpin();
    if (isLocked() || !Agent::settings().takesEdits)
        return;
    aside(m_runtime, m_residence->context, [&] {
        const auto id = m_copy.idOf(node);
        // Unlike parameters, this outlasts updates, so no later copy would have it.
        if (!id) {
            stopFollowing("The program enables or disables a node that Graphtune cannot place.", Route::AtNextStart);
            return;
        }
        if (enabled != 0)
            m_copy.disabled.erase(*id);
        else
            m_copy.disabled.insert(*id);
        mirror([&](ExecVariant& running) {
            if (enabled == 0)
                m_runtime.check(m_runtime.settle(running.exec.get()), "upload the variant");
            m_runtime.check(
                m_runtime.setEnabled(running.exec.get(), running.origin.skeleton.nodes[*id].handle, enabled),
                "enable or disable a node of the variant");
        });
    });
}

} // namespace graphtune
