#include "core/model/rules/variant_rules.h"

#include "core/base/text.h"

namespace graphtune {
namespace {

std::string_view freshExec(const Graph& graph)
{
    return graph.backend == Backend::OpenCl ? "a newly recorded buffer" : "a new exec";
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

} // namespace

std::uint64_t withNeededFlags(std::uint64_t flags, const Edits& edits)
{
    // Uploading is a request made of one instantiation, not a property of the exec.
    flags &= ~cuda_flag::upload;
    return attributesOf(edits).contains(Attribute::Priority) ? flags | cuda_flag::nodePriority : flags;
}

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

std::string variantBlocker(const Graph& graph)
{
    if (graph.backend == Backend::OpenCl)
        return {};
    if ((graph.flags.value_or(0) & cuda_flag::deviceLaunch) != 0)
        return "Kernels can launch this graph from the device, where a variant cannot take its place.";
    for (NodeId id = 0; id < graph.nodes.size(); ++id) {
        const auto& node = graph.nodes[id];
        if (node.kind == NodeKind::MemAlloc || node.kind == NodeKind::MemFree || node.kind == NodeKind::Conditional)
            return fmt::format("{} allows no second exec of a graph that holds {}.", backendName(graph.backend),
                               mention(graph, id));
        if (node.kernel.deviceUpdatable)
            return fmt::format("CUDA allows no second exec, because {} is device-updatable.", mention(graph, id));
    }
    return {};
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

} // namespace graphtune
