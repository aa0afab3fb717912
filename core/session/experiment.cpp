#include "core/session/experiment.h"

#include "core/explain/update_rules.h"
#include "core/model/rules/edit_rules.h"

namespace graphtune {

void Experiment::applyToFirstMatch(Session& session, const Capture& capture)
{
    for (GraphId id = 0; id < capture.graphs().size(); ++id) {
        const auto& captured = capture.graphs()[id];
        if (captured.launches == 0 || m_plan.graph.value_or(id) != id || !m_passedOver.insert(id).second)
            continue;
        const auto graph = captured.graph.borrow();
        const auto specs = m_plan.edits(graph->backend);
        if (m_plan.graph || allMatch(*graph, specs)) {
            m_graph = id;
            m_trials[id] = session.apply(id, *graph, resolveEdits(*graph, specs), m_plan.riskConfirmed);
            return;
        }
    }
}

// Ranks make their graphs at different times, so each joins in when it has launched its own.
void Experiment::applyToIdentical(Session& session, const Capture& capture)
{
    const auto& first = *capture.graphs()[m_graph].findTrial(m_trials.at(m_graph));
    m_groups.catchUp(capture);
    for (const GraphId id : m_groups.around(m_graph))
        if (const auto& graph = capture.graphs()[id];
            graph.launches > 0 && !graph.destroyedAt && !m_trials.contains(id))
            m_trials[id] = session.apply({&id, 1}, *graph.graph.borrow(), first.start.edits,
                                         {.riskConfirmed = m_plan.riskConfirmed, .seed = first.start.schedule.seed});
}

bool Experiment::advance(Session& session, const Capture& capture)
{
    const bool ended = capture.ending().has_value();
    if (m_trials.empty())
        applyToFirstMatch(session, capture);
    if (m_trials.empty() && ended)
        throw Error("Nothing was applied: the program launched no such graph. `graphtune info --nodes` lists the "
                    "kernels of a capture.");
    const auto* first = m_trials.empty() ? nullptr : capture.graphs()[m_graph].findTrial(m_trials.at(m_graph));
    if (!first && ended)
        throw Error("Nothing was applied: the program ended first. Let it launch its graph for a few seconds.");
    if (!first || ended)
        return ended;
    if (m_plan.allIdentical && first->applied() && !first->end)
        applyToIdentical(session, capture);

    const auto answered = trials(capture);
    const auto isOver = [](const auto& entry) { return !entry.second->applied() || entry.second->end; };
    const auto hasEnough = [&](const auto& entry) {
        const auto& comparison = entry.second->comparison;
        return isOver(entry) ||
               comparison.times(Arm::Original).size() + comparison.times(Arm::Variant).size() >= m_plan.launches;
    };
    if (answered.size() < m_trials.size() || !std::ranges::all_of(answered, hasEnough))
        return false;
    for (const auto& [id, trial] : m_trials)
        session.revert(id);
    return std::ranges::all_of(answered, isOver);
}

std::vector<std::pair<const CapturedGraph*, const Trial*>> Experiment::trials(const Capture& capture) const
{
    std::vector<std::pair<const CapturedGraph*, const Trial*>> all;
    for (const auto& [id, trialId] : m_trials)
        if (const auto* trial = capture.graphs()[id].findTrial(trialId))
            all.emplace(id == m_graph ? all.begin() : all.end(), &capture.graphs()[id], trial);
    return all;
}

TrialStarted predictTrial(const Capture& capture, GraphId id, const Edits& edits, bool assumeNodePriority)
{
    const auto& graph = *capture.graphs().at(id).graph;
    requireValid(graph, edits);
    // Nothing runs, so every prediction starts from the program's own exec.
    return {id, capture.nextTrialId(),        edits, predictOutcome(graph, edits, assumeNodePriority),
            {}, capture.graphs()[id].launches};
}

} // namespace graphtune
