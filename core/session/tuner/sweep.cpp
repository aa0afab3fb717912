#include "core/session/tuner/sweep.h"

#include "core/model/rules/edit_rules.h"

#include <algorithm>

namespace graphtune {

std::optional<double> SweepPoint::time(double original) const
{
    return edits.empty() && original > 0 ? original
           : estimate.speedup            ? std::optional(original / *estimate.speedup)
                                         : std::nullopt;
}

std::optional<Interval> SweepPoint::range(double original) const
{
    const auto& interval = estimate.interval;
    return interval ? std::optional(Interval{original / interval->high, original / interval->low}) : std::nullopt;
}

Sweep::Sweep(SweepPlan plan, const Graph& graph) : m_plan(std::move(plan))
{
    if (m_plan.nodes.empty())
        throw Error("A sweep needs at least one kernel.");
    if (const auto reason = unavailableReason(graph, m_plan.attribute); !reason.empty())
        throw Error("The {} cannot be swept. {}", describe(m_plan.attribute).key, reason);
    for (auto& value : m_plan.values.empty() ? suggestedValues(graph, m_plan.nodes, m_plan.attribute) : m_plan.values) {
        auto& point = m_points.emplace_back();
        point.value = value;
        for (const NodeId id : m_plan.nodes)
            setEdit(graph, point.edits, {id, m_plan.attribute}, value);
        requireAllowed(graph, point.edits, m_plan.riskConfirmed);
    }
    if (std::ranges::all_of(m_points, [](const SweepPoint& point) { return point.edits.empty(); }))
        throw Error("No value to try is valid on all of these kernels, other than their own.");
}

void Sweep::advance(Session* session, const Capture& capture)
{
    m_groups.catchUp(capture);
    const bool ended = !session || capture.ending();
    if (const auto result = m_runner.isRunning() ? m_runner.finish(capture, ended) : std::nullopt) {
        auto& point = m_points[m_next++];
        const auto& trial = result->trial;
        point.measured = true;
        point.estimate = estimateOf(trial.comparison.ratios(), usualErrorRate / static_cast<double>(m_points.size()));
        point.problem = trial.applied() ? "" : trial.start.outcome.routeNote.text();
        std::ranges::copy(trial.comparison.times(Arm::Original), std::back_inserter(m_originals));
    }
    while (isRunning() && m_points[m_next].edits.empty())
        m_points[m_next++].measured = true;
    if (ended)
        m_next = m_points.size();
    if (!isRunning() || m_runner.isRunning())
        return;
    if (!m_runner.start(*session, capture, m_groups.around(m_plan.graph), m_points[m_next].edits,
                        {.riskConfirmed = m_plan.riskConfirmed, .launches = m_plan.launches})) {
        m_next = m_points.size();
        const auto& reason = capture.graphs()[m_plan.graph].lockReason.text();
        throw Error("The graph takes no edits now. {}", reason.empty() ? "The program has destroyed it." : reason);
    }
}

void Sweep::stop(Session* session)
{
    if (session)
        m_runner.callOff(*session);
    m_runner = {};
    m_next = m_points.size();
}

} // namespace graphtune
