#include "core/session/tuner/sweep.h"

#include "core/model/rules/edit_rules.h"

#include <algorithm>

namespace graphtune {
namespace {

std::vector<SweepPoint> pointsOf(const SweepPlan& plan, const Graph& graph)
{
    std::vector<SweepPoint> points;
    if (plan.nodes.empty())
        throw Error("A sweep needs at least one kernel.");
    if (const auto reason = unavailableReason(graph, plan.kind); !reason.empty())
        throw Error("The {} cannot be swept. {}", describe(plan.kind).key, reason);
    for (const auto& value : plan.values.empty() ? suggestedValues(graph, plan.nodes, plan.kind) : plan.values) {
        auto& point = points.emplace_back();
        point.value = value;
        for (const NodeId id : plan.nodes)
            setEdit(graph, point.edits, {id, plan.kind}, value);
        // One of the usual values is no reason to refuse the others.
        if (plan.values.empty() && !plan.riskConfirmed && !risksOf(graph, point.edits).empty())
            point.problem = "risky, so left out";
        else
            requireAllowed(graph, point.edits, plan.riskConfirmed);
    }
    if (std::ranges::none_of(points, &SweepPoint::isToBeTried)) {
        for (const auto& point : points)
            requireAllowed(graph, point.edits, plan.riskConfirmed);
        throw Error("No value to try is valid on all of these kernels, other than their own.");
    }
    return points;
}

} // namespace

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

Sweep::Sweep(SweepPlan plan, const Graph& graph, const std::function<Claim()>& claim)
    : m_plan(std::move(plan)), m_points(pointsOf(m_plan, graph)), m_runner(claim())
{
}

void Sweep::advance(const Capture& capture)
{
    m_groups.catchUp(capture);
    const bool ended = !m_runner.claim().holds() || capture.ending();
    if (const auto result = ended ? m_runner.callOff(capture) : m_runner.finish(capture)) {
        auto& point = m_points[m_next++];
        const auto& trial = result->trial;
        point.measured = true;
        point.estimate = estimateOf(trial.comparison.ratios(), usualErrorRate / static_cast<double>(m_points.size()));
        point.problem = trial.applied() ? "" : trial.start.outcome.routeNote.text();
        std::ranges::copy(trial.comparison.times(Arm::Original), std::back_inserter(m_originals));
    }
    while (isRunning() && !m_points[m_next].isToBeTried())
        m_points[m_next++].measured = true;
    if (ended)
        m_next = m_points.size();
    if (!isRunning() || m_runner.isRunning())
        return;
    if (!m_runner.start(capture, m_groups.editableAround(m_plan.graph, capture), m_points[m_next].edits,
                        {.riskConfirmed = m_plan.riskConfirmed, .launches = m_plan.launches})) {
        m_next = m_points.size();
        const auto& reason = capture.graphs()[m_plan.graph].lockReason.text();
        throw Error("The graph takes no edits now. {}", reason.empty() ? "The program has destroyed it." : reason);
    }
}

void Sweep::stop(const Capture& capture)
{
    m_runner.callOff(capture);
    m_next = m_points.size();
}

} // namespace graphtune
