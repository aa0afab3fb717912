#include "core/explain/update_rules.h"

#include "core/explain/update/prediction.h"
#include "core/model/rules/edit_rules.h"
#include "core/model/rules/variant_rules.h"

#include <algorithm>
#include <utility>

namespace graphtune {

Outcome predictOutcome(const Graph& graph, const Edits& edits, bool assumeNodePriority)
{
    Outcome outcome;
    outcome.predicted = true;
    outcome.checkNote = Cause::Predicted;
    for (const auto kind : kindsOf(edits))
        if (const auto ignored = ignoredReason(graph.backend, kind);
            !ignored.empty() && std::exchange(outcome.check, Check::NoEffect) != Check::NoEffect)
            outcome.checkNote = Reason(Cause::Ignored, ignored).because(outcome.checkNote);
    const auto prediction = explain::predictEdits(graph, edits, assumeNodePriority);
    if (traitsOf(graph.backend).hasExecs || (graph.device && graph.device->updatesInPlace))
        outcome.result = prediction.result();
    else
        outcome.resultNote = Cause::CannotUpdate;
    if (!prediction.refusals.empty())
        outcome.resultNote = {Cause::UpdateRule, prediction.refusals[0].rule};
    else if (!prediction.unknowns.empty())
        outcome.resultNote = {Cause::UpdateRule, prediction.unknowns[0]};

    outcome.routeNote = variantBlocker(graph);
    if (!outcome.routeNote.empty()) {
        outcome.route = Route::AtNextStart;
        return outcome;
    }
    const auto flags = graph.flags.value_or(assumeNodePriority ? cuda_flag::nodePriority : 0);
    outcome.routeNote = structuralReason(outcome, graph, flags, {}, edits);
    if (outcome.routeNote.empty() && !prediction.caveats.empty())
        outcome.routeNote = {Cause::UpdateRule, prediction.caveats[0].text};
    if (outcome.routeNote.empty() && std::ranges::any_of(edits, [](const auto& edit) { return edit.second.empty(); }))
        outcome.routeNote = Cause::SizeLeftToDriver;
    outcome.route = outcome.routeNote.empty() ? Route::UpdatedInPlace : Route::InstantiatedAfresh;
    return outcome;
}

} // namespace graphtune
