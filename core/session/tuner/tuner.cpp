#include "core/session/tuner/tuner.h"

#include "core/base/text.h"
#include "core/model/rules/objections.h"
#include "core/structure/critical_path.h"

#include <algorithm>
#include <cmath>

namespace graphtune {
namespace {

constexpr std::uint64_t launchesPerGraph = 4000;
constexpr std::uint64_t launchesForNodeTimes = 2;
constexpr std::size_t mostGraphs = 6;
constexpr double leastShare = 0.05;
constexpr Moment second = 1'000'000'000;

Moment lastLaunchIn(const Capture& capture, std::span<const GraphId> ids)
{
    Moment last = 0;
    for (const GraphId id : ids)
        if (const auto& counts = capture.graphs()[id].launchCounts; !counts.empty())
            last = std::max(last, counts.back().at);
    return last;
}

double timeSince(const CapturedGraph& graph, Moment since)
{
    const auto first = std::ranges::upper_bound(graph.launchCounts, since, {}, &LaunchCount::at);
    const auto before = first == graph.launchCounts.begin() ? 0 : std::prev(first)->total;
    return before == graph.launches ? 0 : static_cast<double>(graph.launches - before) * usualNanoseconds(graph);
}

/// Zero for a knob of which any node lacks a time, as it does where its size is ruled out.
std::vector<double> fastestByKnob(std::span<const Knob> knobs, std::size_t nodeCount,
                                  std::span<const NodeTimes> launches)
{
    std::vector<double> least(nodeCount);
    for (const auto& launch : launches)
        for (const auto& span : launch.spans)
            if (auto& time = least[span.node]; time == 0 || static_cast<double>(span.nanoseconds) < time)
                time = static_cast<double>(span.nanoseconds);
    std::vector<double> byKnob(launches.empty() ? 0 : knobs.size());
    for (std::size_t knob = 0; knob < byKnob.size(); ++knob)
        if (std::ranges::all_of(knobs[knob].nodes, [&](NodeId id) { return least[id] > 0; }))
            for (const NodeId id : knobs[knob].nodes)
                byKnob[knob] += least[id];
    return byKnob;
}

} // namespace

Edits GraphSearch::edits(const Capture& capture) const
{
    return state.confirmed ? editsOf(*capture.graphs()[graph].graph, setup.knobs, state.choices()) : Edits();
}

std::string GraphSearch::conclusion() const
{
    if (state.confirmed)
        return formatEstimate(state.estimate) + " that played no part in the search.";
    if (state.next)
        return "Nothing is confirmed yet.";
    if (setup.knobs.empty())
        return "It has nothing that can be changed without a risk to its results.";
    if (state.launches == 0 && !refusal.empty())
        return "No edit was tried. " + refusal;
    if (state.launches == 0)
        return fmt::format("No edit was tried: the driver took none, or {} too few.",
                           counted(setup.launches, "launch is", "launches are"));
    if (state.estimate.pairs > 0)
        return fmt::format("No gain is confirmed. On fresh launches, the best try gave {}.",
                           formatEstimate(state.estimate));
    std::vector<double> errors;
    for (const auto& evidence : saved.log)
        if (const auto resolution = estimateOf(evidence.ratios).resolution())
            errors.push_back(*resolution);
    return errors.empty()
               ? "No gain: no try beat the program's own settings."
               : fmt::format(
                     "No gain: no try beat the program's own settings. One of under {:.1f}% could have been missed.",
                     100 * quantile(errors, 0.5));
}

std::vector<std::string> GraphSearch::objections(const Capture& capture) const
{
    return objectionLines(*capture.graphs()[graph].graph, std::vector(ruledOut.begin(), ruledOut.end()));
}

std::vector<Tuner::Busy> Tuner::busyGraphs(const Capture& capture) const
{
    std::vector<Busy> busy;
    double total = 0;
    for (const auto& group : m_groups.all()) {
        double time = 0;
        for (const GraphId id : group)
            time += timeSince(capture.graphs()[id], m_now - std::min(m_now, 2 * second));
        if (time > 0 && (!m_options.graph || std::ranges::count(group, *m_options.graph) > 0))
            busy.push_back({m_options.graph.value_or(group[0]), time});
        total += time;
    }
    for (auto& each : busy)
        each.share /= total;
    std::ranges::stable_sort(busy, std::greater(), &Busy::share);
    const auto minor = std::ranges::find_if(busy, [](const Busy& each) { return each.share < leastShare; });
    busy.resize(std::min(busy.size(), std::clamp<std::size_t>(minor - busy.begin(), 1, mostGraphs)));
    return busy;
}

// OpenCL's search times the nodes itself.
bool Tuner::awaitNodeTimes(Session& session, const Capture& capture, GraphId id)
{
    const auto& graph = capture.graphs()[id];
    if (!m_options.timesNodes || graph.graph.frame().backend == Backend::OpenCl || !graph.nodeTimes.empty() ||
        (m_options.launches && *m_options.launches < 10 * launchesForNodeTimes))
        return false;
    const auto [asked, isNew] = m_askedForTimes.try_emplace(id, m_now);
    const auto refusals = capture.timesNoted(Cause::NodesNotTimed) + capture.timesNoted(Cause::NoNodeMatched);
    if (isNew) {
        m_refusalsBeforeAsking = refusals;
        session.timeNodes(id, launchesForNodeTimes);
        m_tracedLaunches += launchesForNodeTimes;
    }
    return m_now < asked->second + 3 * second && refusals == m_refusalsBeforeAsking;
}

void Tuner::chooseGraph(Session& session, const Capture& capture)
{
    const auto& graphs = capture.graphs();
    auto busy = busyGraphs(capture);
    if (busy.empty())
        return;
    std::string obstacle;
    bool isCutOff = false;
    const auto searchOf = [&](GraphId id) {
        return std::ranges::find(m_searches, m_groups.positionOf(id),
                                 [&](const GraphSearch& each) { return m_groups.positionOf(each.graph); });
    };
    std::erase_if(busy, [&](Busy& each) {
        const auto& group = m_groups.around(each.graph);
        const auto usable = std::ranges::find_if(
            group, [&](GraphId id) { return !graphs[id].destroyedAt && graphs[id].lockReason.empty(); });
        if (usable == group.end() && obstacle.empty())
            obstacle = graphs[group.back()].lockReason.text();
        each.graph = usable == group.end() ? each.graph : *usable;
        const auto search = searchOf(each.graph);
        isCutOff |= usable == group.end() && graphs[group.back()].lockReason.empty() && search != m_searches.end() &&
                    search->state.next;
        return usable == group.end() || (search != m_searches.end() && !search->state.next);
    });
    if (busy.empty() || (m_searches.size() == mostGraphs && searchOf(busy[0].graph) == m_searches.end())) {
        // A program that has destroyed its graph is about to end, or to make it again.
        if (!isCutOff && (!m_searches.empty() || !obstacle.empty()))
            finish(m_searches.empty() ? "The busiest graph cannot be compared with an edited one. " + obstacle
                                      : "Done");
        return;
    }
    if (const auto search = searchOf(busy[0].graph); search != m_searches.end()) {
        m_current = &*search;
        return;
    }
    m_status = "Timing the kernels";
    double shares = 0;
    for (const auto& each : busy)
        shares += each.share;
    if (!awaitNodeTimes(session, capture, busy[0].graph))
        beginSearch(capture, busy[0].graph, busy[0].share / shares);
}

void Tuner::beginSearch(const Capture& capture, GraphId id, double shareOfBudget)
{
    const auto& captured = capture.graphs()[id];
    const auto& graph = *captured.graph;
    const auto device = graph.device.value_or(Device());
    const auto [shape, sizes] = captured.graph.fingerprint();
    auto promised = m_tracedLaunches;
    for (const auto& earlier : m_searches)
        promised += earlier.state.next ? earlier.setup.launches : earlier.state.launches;

    auto& search = *(m_current = &m_searches.emplace_back());
    search.graph = id;
    search.sharedMemory = graph.sharesMemory;
    auto key = fmt::format("{} {} {} {} {} {} {} {} {} {}", capture.program()->name, captured.updates.empty(), shape,
                           sizes, device.name, device.driver, graph.flags.value_or(0), m_options.launches.value_or(0),
                           m_options.windows, graph.sharesMemory);
    for (const auto& node : captured.graph.packed()->distinct)
        for (const auto& [attribute, value] : node.attributes)
            key += formatValue(attribute, value) + std::to_string(static_cast<int>(node.kernel.groupSizeHazard.cause));
    search.file = SavedSearch::fileFor(key);
    const auto left =
        static_cast<double>(m_options.launches.value_or(0) - std::min(m_options.launches.value_or(0), promised));
    const auto saved = m_options.resume ? SavedSearch::load(search.file) : std::nullopt;
    search.saved = saved.value_or(SavedSearch{m_options.launches
                                                  ? static_cast<std::uint64_t>(left * shareOfBudget)
                                                  : launchesPerGraph * (m_options.windows ? windowBlockLength / 2 : 1),
                                              nodeDurations(captured),
                                              {},
                                              0});
    m_allowance.credit += std::exchange(search.saved.credit, 0);
    auto knobs = knobsOf(graph, search.saved.nanoseconds, m_options.windows);
    // A recipe's branch order would last only until the program's next update.
    if (graph.backend == Backend::Cuda && !captured.updates.empty())
        std::erase_if(knobs, [](const Knob& knob) { return knob.attribute == Attribute::BranchOrder; });
    // A claim is one-sided, and each further graph gets half of the error rate, so together they stay under it.
    search.setup = {std::move(knobs), search.saved.launches,
                    std::ldexp(usualErrorRate, 1 - static_cast<int>(m_searches.size())),
                    m_options.launches.has_value()};
    search.state = searchState(search.setup, search.saved.log);
    search.saved.log.resize(search.state.evidenceUsed);
    search.resumedLaunches = search.state.launches;
}

void Tuner::startProbe(Session& session, const Capture& capture)
{
    const auto& probe = *m_current->state.next;
    const auto& graph = capture.graphs()[m_current->graph];
    const auto isNewSize = [&](Choice choice) {
        return m_current->setup.knobs[choice.knob].attribute == Attribute::WorkGroupSize &&
               !m_compiled.contains({m_current, choice});
    };
    // A kernel's first new size costs as much again, for the check of its order; so does starting a rehearsal.
    const auto isNewKnob = [&](Choice choice) {
        const auto next = m_compiled.lower_bound({m_current, {choice.knob, 0}});
        return isNewSize(choice) &&
               (next == m_compiled.end() || next->first != m_current || next->second.knob != choice.knob);
    };
    m_newSizes = std::ranges::count_if(probe.choices, isNewSize) + std::ranges::count_if(probe.choices, isNewKnob) +
                 (probe.traced && m_current->state.launches == m_current->resumedLaunches ? 1 : 0);
    // A try may well take twice as long as the original.
    const double mayLose =
        usualNanoseconds(graph) *
        static_cast<double>(probe.traced ? 2 * probe.launches : std::min<std::uint64_t>(probe.launches / 2, 20));
    if (!m_options.launches && !m_allowance.covers(mayLose, m_newSizes)) {
        m_status = m_current->state.stage + ": pausing, to slow the program by under 10%";
        return;
    }
    m_status = m_current->state.stage;
    for (const auto choice : probe.choices)
        m_compiled.insert({m_current, choice});
    if (!m_runner.start(session, capture, m_groups.around(m_current->graph),
                        editsOf(*graph.graph, m_current->setup.knobs, probe.choices),
                        {.launches = probe.launches, .traced = probe.traced}))
        m_current = nullptr;
}

void Tuner::takeResult(const Capture& capture, bool cutShort)
{
    const auto result = m_runner.finish(capture, cutShort);
    if (!result)
        return;
    m_allowance.pay(result->extraNanoseconds, m_newSizes);
    auto& search = *m_current;
    const auto& trial = result->trial;
    const auto& probe = *search.state.next;
    cutShort |= std::ranges::all_of(m_groups.around(search.graph),
                                    [&](GraphId id) { return capture.graphs()[id].destroyedAt.has_value(); });
    // What was cut short before it showed anything is asked again, rather than taken for a refusal.
    if (cutShort && (probe.traced ? trial.nodeTimes.size() < probe.launches : trial.comparison.ratios().empty()))
        return;
    search.ruledOut.insert(trial.start.outcome.ruledOut.begin(), trial.start.outcome.ruledOut.end());
    if (!trial.applied() && trial.start.outcome.ruledOut.empty())
        search.refusal = trial.start.outcome.routeNote.text();
    if (trial.applied())
        search.streamPriority = trial.start.outcome.streamPriority;
    search.saved.log.push_back(
        {probe, result->launches, trial.comparison.ratios(),
         fastestByKnob(search.setup.knobs, capture.graphs()[search.graph].graph.nodeCount(), trial.nodeTimes)});
    search.state = searchState(search.setup, search.saved.log);
}

// What was safe to try before, and what has been found with it, may hang the program now.
void Tuner::dropSearchesFromBeforeSharing(Session* session, const Capture& capture)
{
    const auto isOutdated = [&](const GraphSearch& search) {
        return capture.graphs()[search.graph].graph.frame().sharesMemory != search.sharedMemory;
    };
    if (m_current && isOutdated(*m_current)) {
        if (session)
            m_runner.callOff(*session);
        m_runner = {};
        m_current = nullptr;
    }
    m_searches.remove_if(isOutdated);
}

void Tuner::advance(Session* session, const Capture& capture)
{
    if (!isRunning())
        return;
    m_groups.catchUp(capture);
    auto now = m_now;
    for (const auto& group : m_groups.all())
        now = std::max(now, lastLaunchIn(capture, group));
    m_allowance.earn(m_now == 0 ? 0 : static_cast<double>(now - m_now));
    m_now = now;
    dropSearchesFromBeforeSharing(session, capture);
    if (m_runner.isRunning())
        takeResult(capture, false);
    if (!session || capture.ending()) {
        stop(nullptr, capture);
        return;
    }
    // The program has moved on to other graphs.
    if (m_current && m_now > lastLaunchIn(capture, m_groups.around(m_current->graph)) + 3 * second) {
        m_runner.callOff(*session);
        if (m_runner.isRunning())
            takeResult(capture, true);
        m_current = nullptr;
    }
    if (!m_current || !m_current->state.next) {
        m_current = nullptr;
        chooseGraph(*session, capture);
    }
    if (m_current && m_current->state.next && !m_runner.isRunning())
        startProbe(*session, capture);
}

void Tuner::finish(std::string status)
{
    m_finished = true;
    m_status = std::move(status);
    for (std::error_code ignored; const auto& search : m_searches)
        std::filesystem::remove(search.file, ignored);
}

void Tuner::stop(Session* session, const Capture& capture)
{
    if (!isRunning())
        return;
    if (session)
        m_runner.callOff(*session);
    if (m_runner.isRunning())
        takeResult(capture, true);
    if (!session && !m_searches.empty() &&
        std::ranges::none_of(m_searches, [](const auto& each) { return each.state.next.has_value(); })) {
        finish("Done");
        return;
    }
    m_stopped = true;
    m_status = m_searches.empty() ? "Stopped before any graph had been launched and timed."
                                  : "Stopped. Tuning the same program again goes on from here.";
    for (auto& search : m_searches) {
        search.saved.credit = search.state.next ? std::exchange(m_allowance.credit, 0) : 0;
        if (!search.saved.save(search.file))
            m_status = fmt::format("Stopped. The search could not be kept in {}.", search.file.parent_path().string());
    }
}

std::uint64_t Tuner::launches() const
{
    auto sum = m_tracedLaunches;
    for (const auto& search : m_searches)
        sum += search.state.launches;
    return sum;
}

Recipe Tuner::recipe(const Capture& capture) const
{
    Recipe recipe;
    for (const auto& search : m_searches) {
        const auto& graph = capture.graphs()[search.graph];
        recipe.set(*graph.graph, graph.withRecipe(search.edits(capture)), search.streamPriority);
    }
    return recipe;
}

Verdict Tuner::verdict() const
{
    if (std::ranges::any_of(m_searches, [](const GraphSearch& search) { return search.state.confirmed; }))
        return Verdict::Faster;
    const auto isOpen = [](const GraphSearch& search) {
        const auto& estimate = search.state.estimate;
        return search.state.next || (estimate.pairs > 0 && estimate.verdict == Verdict::Inconclusive) ||
               (search.state.launches == 0 && !search.setup.knobs.empty());
    };
    return !m_finished || m_searches.empty() || std::ranges::any_of(m_searches, isOpen) ? Verdict::Inconclusive
                                                                                        : Verdict::NoChange;
}

double Tuner::speedup(const Capture& capture) const
{
    double before = 0;
    double after = 0;
    for (std::size_t group = 0; group < m_groups.all().size(); ++group) {
        double time = 0;
        for (const GraphId id : m_groups.all()[group])
            time += timeSince(capture.graphs()[id], 0);
        before += time;
        for (const auto& search : m_searches)
            time /= search.state.confirmed && m_groups.positionOf(search.graph) == group
                        ? *search.state.estimate.speedup
                        : 1;
        after += time;
    }
    return after > 0 ? before / after : 1;
}

} // namespace graphtune
