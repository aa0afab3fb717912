#include "core/agent/watched_graph.h"

#include "core/agent/guard.h"

#include <algorithm>
#include <utility>

namespace graphtune {
namespace {

constexpr std::size_t maxUnreadTimings = 4096;
/// Outside a comparison, about one launch is timed for this much of a graph's running time.
constexpr std::uint64_t nanosecondsPerTiming = 5'000'000;
constexpr std::uint64_t maxStride = 256;

std::atomic<GraphId> nextGraphId = 0;

} // namespace

WatchedGraph::WatchedGraph(std::shared_ptr<const Graph> graph) : m_id(nextGraphId++), m_graph(std::move(graph))
{
    m_records.emplace_back(GraphAdded{m_id, m_graph});
}

std::shared_ptr<Variant> WatchedGraph::endTrial(const std::string& reason)
{
    auto variant = std::move(m_variant);
    if (const auto trial = std::exchange(m_trial, 0); trial != 0)
        guarded([&] { m_records.emplace_back(TrialEnded{m_id, trial, m_launches, reason}); });
    return variant;
}

void WatchedGraph::revert(const std::string& reason)
{
    std::unique_lock lock(m_mutex);
    const auto dropped = endTrial(reason);
    lock.unlock();
}

void WatchedGraph::lock(const std::string& reason)
{
    std::unique_lock lock(m_mutex);
    if (m_locked.exchange(true))
        return;
    const auto dropped = endTrial(reason);
    m_lockReason = reason;
    m_records.emplace_back(GraphLocked{m_id, reason});
    lock.unlock();
}

void WatchedGraph::disconnect()
{
    lock("Graphtune has gone away.");
    const std::lock_guard lock(m_mutex);
    m_disconnected = true;
}

void WatchedGraph::retire()
{
    lock("The program has destroyed this graph.");
    const std::lock_guard lock(m_mutex);
    m_retired = true;
}

void WatchedGraph::refuse(const ApplyCommand& command, const std::string& reason)
{
    const std::lock_guard lock(m_mutex);
    m_records.emplace_back(
        TrialStarted{m_id, command.trial, command.edits, Outcome::notApplied(reason), {}, m_launches});
}

void WatchedGraph::applyNow(const ApplyCommand& command)
{
    std::unique_lock lock(m_mutex);
    const auto running = m_variant;
    lock.unlock();

    Outcome outcome;
    std::shared_ptr<Variant> variant;
    try {
        if (!m_locked)
            variant = build(command, running.get(), outcome);
    } catch (const std::exception& error) {
        outcome.routeNote = error.what();
    }

    lock.lock();
    const bool usable = variant && !m_locked;
    if (usable) {
        endTrial("Replaced by a later edit.");
        variant->edits = command.edits;
        m_variant = variant;
        m_trial = command.trial;
        m_schedule = {command.seed, variant->blockLength};
        m_variantIsWarm = false;
    } else {
        outcome.route = Route::NotApplied;
        outcome.routeNote = m_locked ? m_lockReason : outcome.routeNote;
        outcome.check = Check::Unconfirmed;
        outcome.checkNote.clear();
    }
    m_records.emplace_back(
        TrialStarted{m_id, command.trial, command.edits, outcome, usable ? m_schedule : Schedule(), m_launches});
    lock.unlock();
}

WatchedGraph::Plan WatchedGraph::planLaunch()
{
    const std::lock_guard lock(m_mutex);
    Plan plan;
    plan.trial = m_trial;
    plan.timed =
        (m_variant || m_launches >= m_nextTimedLaunch) && m_unreadTimings < maxUnreadTimings && !m_disconnected;
    // First launches pay for compiling and uploading, and the first of a block for the other arm's cache.
    plan.counted = m_launches > 0;
    if (!m_variant)
        return plan;
    if (m_schedule.blockLength > 1 && m_launches % m_schedule.blockLength == 0)
        plan.counted = false;
    if (m_schedule.armOf(m_launches) == Arm::Variant) {
        plan.variant = m_variant;
        plan.counted = plan.counted && m_variantIsWarm;
    }
    return plan;
}

void WatchedGraph::finishLaunch(const Plan& plan, Arm ran, std::unique_ptr<Stopwatch> stopwatch)
{
    const std::lock_guard lock(m_mutex);
    const auto launch = m_launches++;
    m_variantIsWarm |= ran == Arm::Variant && plan.trial == m_trial;
    if (!stopwatch)
        return;
    m_nextTimedLaunch = launch + m_stride;
    const bool asPlanned = (ran == Arm::Variant) == (plan.variant != nullptr);
    guarded([&] {
        m_newTimings.push_back({{launch, 0, plan.trial, ran, plan.counted && asPlanned}, std::move(stopwatch)});
        ++m_unreadTimings;
    });
}

void WatchedGraph::dropStopwatches()
{
    const std::lock_guard lock(m_mutex);
    m_newTimings.clear();
    m_timings.clear();
    m_unreadTimings = 0;
}

bool WatchedGraph::collect(std::vector<Record>& records)
{
    std::unique_lock lock(m_mutex);
    std::ranges::move(std::exchange(m_records, {}), std::back_inserter(records));
    auto fresh = std::exchange(m_newTimings, {});
    Launches launches{m_id, m_launches, {}};
    const bool retired = m_retired;
    lock.unlock();

    std::ranges::move(fresh, std::back_inserter(m_timings));
    for (; !m_timings.empty(); m_timings.pop_front(), --m_unreadTimings) {
        auto& [sample, stopwatch] = m_timings.front();
        const auto time = stopwatch->nanoseconds();
        if (!time)
            break;
        if (*time == 0)
            continue;
        sample.nanoseconds = *time;
        launches.samples.push_back(sample);
    }
    if (!launches.samples.empty()) {
        const auto longest = std::ranges::max(launches.samples, {}, &Sample::nanoseconds).nanoseconds;
        m_stride = std::clamp<std::uint64_t>(nanosecondsPerTiming / longest, 1, maxStride);
    }
    if (std::exchange(m_reportedLaunches, launches.total) != launches.total || !launches.samples.empty())
        records.emplace_back(std::move(launches));
    return !retired || !m_timings.empty();
}

} // namespace graphtune
