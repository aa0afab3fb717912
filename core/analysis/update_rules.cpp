#include "core/analysis/update_rules.h"

#include "core/base/text.h"

namespace graphtune {
namespace {

std::uint64_t withNeededFlags(std::uint64_t flags, const Edits& edits)
{
    // Uploading is a request made of one instantiation, not a property of the exec.
    flags &= ~cuda_flag::upload;
    return attributesOf(edits).contains(Attribute::Priority) ? flags | cuda_flag::nodePriority : flags;
}

std::string_view freshExec(const Graph& graph)
{
    return graph.backend == Backend::Cuda ? "a new exec" : "a newly recorded buffer";
}

/// Why the updated exec cannot serve whatever the attributes; empty if it may.
std::string structuralReason(const Outcome& outcome, const Graph& graph, std::uint64_t programFlags,
                             const Edits& running, const Edits& edits)
{
    if (!outcome.result)
        return fmt::format("The variant is {}.", freshExec(graph));
    if (outcome.result->code != 0)
        return fmt::format("The update was refused, so the variant is {}.", freshExec(graph));
    if (graph.backend != Backend::Cuda)
        return {};
    const auto needed = withNeededFlags(programFlags, edits);
    if (needed == withNeededFlags(programFlags, running))
        return {};
    if ((needed & cuda_flag::nodePriority) == 0)
        return "An update cannot turn node priorities off again, so the variant is a new exec.";
    return "Accepted but not applied: priorities do nothing unless the exec is instantiated with USE_NODE_PRIORITY. "
           "The variant is a new exec with that flag, and its other kernels keep the launch stream's priority.";
}

void setCheck(Outcome& outcome, const Edits& edits, const Calibration& calibration)
{
    outcome.check = Check::Confirmed;
    std::string seen;
    std::string doubts;
    for (const auto attribute : attributesOf(edits)) {
        const auto entry = calibration.of(attribute);
        const auto label = describe(attribute).label;
        // An updated exec was itself instantiated with the edits that it keeps.
        if (entry.afresh == Reach::Seen) {
            seen += fmt::format(" {}: {}", label, entry.note);
            continue;
        }
        doubts += fmt::format(" {}: {}", label, entry.note);
        if (outcome.check != Check::NoEffect)
            outcome.check = entry.afresh == Reach::Missed ? Check::NoEffect : Check::Unconfirmed;
    }
    outcome.checkNote = outcome.check == Check::Confirmed
                            ? "Seen in a probe's launch on this driver, by the same route." + seen
                            : std::string(trimmed(doubts));
}

void predictCudaResult(Outcome& outcome, const Graph& graph, bool prioritiesActive, const Edits& edits)
{
    outcome.result = UpdateResult{cuda_update::success, std::nullopt};
    for (const auto& [key, value] : edits) {
        const auto rule = describe(key.attribute).updateRule;
        if (rule == UpdateRule::Refused || (rule == UpdateRule::RefusedWithNodePriority && prioritiesActive)) {
            outcome.result = UpdateResult{cuda_update::attributesChanged, key.node};
            outcome.resultNote = "The refusal is documented; that it takes this value is an inference.";
            return;
        }
        if (rule == UpdateRule::RefusedWithNodePriority && !graph.flags)
            outcome.resultNote = "The file has no instantiation flags. With USE_NODE_PRIORITY, which recent PyTorch "
                                 "passes, the update would be refused.";
    }
}

std::string predictedAttributeReason(const Edits& edits)
{
    for (const auto& [key, value] : edits) {
        const auto& info = describe(key.attribute);
        if (info.updateRule == UpdateRule::AcceptedNotApplied)
            return fmt::format("Drivers have accepted a change of {} without applying it.", lowered(info.label));
        if (info.updateRule == UpdateRule::Undocumented)
            return fmt::format("Whether an update carries the {} is not documented. On a running program, a "
                               "calibration finds out.",
                               lowered(info.label));
        if (value.empty())
            return "An update cannot leave the size to the driver.";
    }
    return {};
}

} // namespace

std::string variantBlocker(const Graph& graph)
{
    if (graph.backend != Backend::Cuda)
        return {};
    if ((graph.flags.value_or(0) & cuda_flag::deviceLaunch) != 0)
        return "Kernels can launch this graph from the device, where a variant cannot take its place.";
    for (NodeId id = 0; id < graph.nodes.size(); ++id) {
        const auto& node = graph.nodes[id];
        if (node.kind == NodeKind::MemAlloc || node.kind == NodeKind::MemFree || node.kind == NodeKind::Conditional)
            return fmt::format("CUDA allows no second exec of a graph that holds {}.", mention(graph, id));
        if (node.kernel.deviceUpdatable)
            return fmt::format("CUDA allows no second exec, because {} is device-updatable.", mention(graph, id));
    }
    return {};
}

std::uint64_t variantFlags(const Graph& graph, const Edits& edits)
{
    return withNeededFlags(graph.flags.value_or(0), edits);
}

void chooseRoute(Outcome& outcome, const Graph& graph, const Edits& running, const Edits& edits,
                 const Calibration& calibration)
{
    auto reason = structuralReason(outcome, graph, graph.flags.value_or(0), running, edits);
    for (const auto& key : differences(running, edits)) {
        if (!reason.empty())
            break;
        const auto name = lowered(describe(key.attribute).label);
        const auto reach = calibration.of(key.attribute).byUpdate;
        if (reach == Reach::Missed)
            reason = fmt::format("Accepted but not applied: on this driver an update leaves the {} as it was. The "
                                 "variant is {}.",
                                 name, freshExec(graph));
        else if (reach == Reach::Unknown)
            reason = fmt::format("Nothing shows that an update carries the {} on this driver, so the variant is {}.",
                                 name, freshExec(graph));
        // The calibration sets values; it does not show that an update can take one away again.
        else if (effectiveValue(graph, edits, key).value_or(Value()).empty())
            reason = fmt::format("An update is not relied on to unset the {}, so the variant is {}.", name,
                                 freshExec(graph));
    }
    outcome.route = reason.empty() ? Route::UpdatedInPlace : Route::InstantiatedAfresh;
    outcome.routeNote =
        reason.empty() ? "The updated copy runs as the variant; the program's own is untouched." : reason;
    setCheck(outcome, edits, calibration);
}

Outcome predictOutcome(const Graph& graph, const Edits& edits, bool assumeNodePriority)
{
    Outcome outcome;
    outcome.predicted = true;
    outcome.checkNote = "There is no driver to ask: this is predicted from the documented rules.";
    const auto flags = graph.flags.value_or(assumeNodePriority ? cuda_flag::nodePriority : 0);
    if (graph.backend == Backend::Cuda)
        predictCudaResult(outcome, graph, (flags & cuda_flag::nodePriority) != 0, edits);
    else if (graph.device && graph.device->updatesInPlace)
        outcome.result = UpdateResult();
    else
        outcome.resultNote = "This runtime cannot update a command buffer.";

    for (NodeId id = 0; id < graph.nodes.size(); ++id) {
        if (graph.nodes[id].kernel.deviceUpdatable) {
            outcome.result = UpdateResult{cuda_update::notSupported, id};
            outcome.resultNote = "A device-updatable node blocks every update; the value is an inference.";
            break;
        }
    }
    outcome.routeNote = variantBlocker(graph);
    if (!outcome.routeNote.empty())
        return outcome;
    outcome.routeNote = structuralReason(outcome, graph, flags, {}, edits);
    if (outcome.routeNote.empty())
        outcome.routeNote = predictedAttributeReason(edits);
    outcome.route = outcome.routeNote.empty() ? Route::UpdatedInPlace : Route::InstantiatedAfresh;
    return outcome;
}

} // namespace graphtune
