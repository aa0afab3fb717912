#include "core/live/experiment.h"

#include "core/analysis/edit_rules.h"
#include "core/analysis/update_rules.h"

namespace graphtune {

void Experiment::applyToFirstMatch(Session& session, const Capture& capture)
{
    for (GraphId id = 0; id < capture.graphs().size(); ++id) {
        const auto& captured = capture.graphs()[id];
        if (captured.launches == 0 || m_plan.graph.value_or(id) != id || !m_passedOver.insert(id).second)
            continue;
        const auto specs = m_plan.edits(captured.graph->backend);
        if (m_plan.graph || allMatch(*captured.graph, specs)) {
            m_graph = id;
            m_trial = session.apply(id, *captured.graph, resolveEdits(*captured.graph, specs), m_plan.riskConfirmed);
            return;
        }
    }
}

bool Experiment::advance(Session& session, const Capture& capture)
{
    const bool ended = capture.ending().has_value();
    if (m_trial == 0)
        applyToFirstMatch(session, capture);
    if (m_trial == 0 && ended)
        throw Error("Nothing was applied: the program launched no such graph. `graphtune info --nodes` lists the "
                    "kernels of a capture.");
    const auto* trial = m_trial == 0 ? nullptr : capture.graphs()[m_graph].findTrial(m_trial);
    if (!trial && ended)
        throw Error("Nothing was applied: the program ended first. Let it launch its graph for a few seconds.");
    if (!trial)
        return false;
    if (ended || !trial->applied() || trial->end)
        return true;
    const auto& comparison = trial->comparison;
    if (comparison.times(Arm::Original).size() + comparison.times(Arm::Variant).size() >= m_plan.launches)
        session.revert(m_graph);
    return false;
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
