#include "core/session/tuner/trial_runner.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace graphtune {

double usualNanoseconds(const CapturedGraph& graph)
{
    constexpr std::size_t latest = 60;
    std::vector<double> times;
    for (auto sample = graph.samples.rbegin(); sample != graph.samples.rend() && times.size() < latest; ++sample)
        if (sample->counted && sample->arm == Arm::Original)
            times.push_back(static_cast<double>(sample->nanoseconds));
    return times.empty() ? 0 : quantile(times, 0.5);
}

bool TrialRunner::start(const Capture& capture, std::span<const GraphId> editable, const Edits& edits,
                        TrialOptions options)
{
    const auto& graphs = capture.graphs();
    std::map<std::uint32_t, GraphId> busiest;
    for (const GraphId id : editable) {
        auto& chosen = busiest.try_emplace(graphs[id].origin.process, id).first->second;
        chosen = graphs[id].launches > graphs[chosen].launches ? id : chosen;
    }
    m_targets.clear();
    std::ranges::copy(busiest | std::views::values, std::back_inserter(m_targets));
    if (m_targets.empty())
        return false;
    // One whose process has ended stays listed, and is launched no more.
    const auto lastLaunched = [&](GraphId id) {
        return graphs[id].launchCounts.empty() ? 0 : graphs[id].launchCounts.back().at;
    };
    std::iter_swap(m_targets.begin(), std::ranges::max_element(m_targets, {}, lastLaunched));
    options.searching = true;
    m_trial = m_claim.apply(m_targets, *graphs[m_targets[0]].graph, edits, options);
    return true;
}

std::optional<TrialRunner::Result> TrialRunner::finish(const Capture& capture)
{
    const auto* trial = isRunning() ? capture.graphs()[m_targets[0]].findTrial(m_trial) : nullptr;
    return trial && (!trial->applied() || trial->end) ? takeResult(capture) : std::nullopt;
}

std::optional<TrialRunner::Result> TrialRunner::callOff(const Capture& capture)
{
    if (!isRunning())
        return std::nullopt;
    m_claim.revert(m_targets);
    return takeResult(capture);
}

std::optional<TrialRunner::Result> TrialRunner::takeResult(const Capture& capture)
{
    const auto& graph = capture.graphs()[m_targets[0]];
    const auto* trial = graph.findTrial(std::exchange(m_trial, 0));
    if (!trial)
        return std::nullopt;
    const auto end = trial->end ? trial->end->launch : graph.launches;
    Result result{*trial, trial->applied() ? end - std::min(end, trial->start.launch) : 0, 0};
    const double usual = usualNanoseconds(graph);
    for (const auto& sample : graph.samples | std::views::reverse) {
        if (sample.launch < trial->start.launch)
            break;
        if (sample.trial == trial->start.trial && sample.arm == Arm::Variant)
            result.extraNanoseconds += static_cast<double>(sample.nanoseconds) - usual;
    }
    result.extraNanoseconds =
        std::max(0.0, result.extraNanoseconds) +
        static_cast<double>(trial->start.nanoseconds + (trial->end ? trial->end->nanoseconds : 0));
    return result;
}

} // namespace graphtune
