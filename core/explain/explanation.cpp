#include "core/explain/explanation.h"

#include "core/structure/critical_path.h"

#include <algorithm>

namespace graphtune::explain {
namespace {

/// The old graph's concurrent work can be ordered only by edges that it did not have.
std::string serialisationOf(const Explanation& explanation)
{
    const auto& [pairing, changes, reordered, notes] = explanation.diff;
    const auto& fresh = explanation.fresh;
    if (std::ranges::count(changes, ChangeKind::Rewired, &Change::kind) == 0)
        return {};
    const double before = analysePaths(explanation.old.graph, {}).parallelism();
    if (before == 1 || analysePaths(fresh.graph, {}).parallelism() > 1)
        return {};
    constexpr std::size_t most = 4;
    std::string edges;
    std::size_t count = 0;
    RewiringFinder rewiring(explanation.old.links, fresh.links, pairing);
    for (const auto& change : changes)
        if (change.kind == ChangeKind::Rewired)
            for (const NodeId source : rewiring.of(*change.newNode).gained)
                if (++count <= most)
                    edges += fmt::format("{}{} → {}", count > 1 ? "; " : "", mention(fresh.graph, source),
                                         mention(fresh.graph, *change.newNode));
    if (count == 0)
        return {};
    return fmt::format("The graph has become a chain: parallelism was {:.2f} and is now 1.0, counting nodes. These new "
                       "edges serialise it: {}{}.",
                       before, edges, count > most ? fmt::format(", and {} more", count - most) : "");
}

/// The rules see only where the pairing broke. The diff knows why.
void addWhatTheDiffKnows(Prediction& prediction, const Explanation& explanation)
{
    const auto& diff = explanation.diff;
    const auto inWords = [&](const Change& change, std::string_view verb) {
        return fmt::format("{}{}: {}", changeSubject(change, explanation.old.graph, explanation.fresh.graph), verb,
                           changeDetail(change, explanation.old, explanation.fresh));
    };
    const auto structural =
        std::ranges::find_if(diff.changes, [](const Change& change) { return change.kind != ChangeKind::Changed; });
    if (prediction.refusals.empty())
        return;
    auto& refusal = prediction.refusals[0];
    const auto node = refusal.result.errorNode;
    const bool mispaired = node && refusal.pairedWith && diff.pairing.oldOf[*node] != *refusal.pairedWith;
    if (structural == diff.changes.end() && !diff.reordered.empty() &&
        (mispaired || refusal.result.code == cuda_update::topologyChanged)) {
        const auto telling = std::ranges::find_if(diff.reordered, [&](const Change& change) {
            return change.inCreationOrder == (prediction.backend == Backend::Hip);
        });
        refusal.cause =
            fmt::format("Same graph, different order, at {}. {}",
                        inWords(telling == diff.reordered.end() ? diff.reordered[0] : *telling, ""), refusal.cause);
        refusal.remedy =
            "Issue the work, and the waits that join its streams, in the same order each time. Until then, "
            "instantiate again.";
    } else if (structural != diff.changes.end() && (mispaired || refusal.result.code == cuda_update::topologyChanged)) {
        refusal.cause += fmt::format(" The first change of structure is that {}.",
                                     inWords(*structural, fmt::format(" was {}", changeKindName(structural->kind))));
    }
}

} // namespace

Explanation::Explanation(std::shared_ptr<const Graph> before, std::shared_ptr<const Graph> after,
                         bool assumeNodePriority, Progress& progress)
    : oldGraph(std::move(before)), newGraph(std::move(after)), old(*oldGraph), fresh(*newGraph),
      diff(diffGraphs(old, fresh, progress))
{
    if (auto note = serialisationOf(*this); !note.empty())
        diff.notes.push_back(std::move(note));
    if (diff.onlyOrderDiffers())
        diff.notes.emplace_back("The order of branches can change the run time too. Try the other order, and measure.");
    if (!traitsOf(oldGraph->backend).hasExecs || !traitsOf(newGraph->backend).hasExecs) {
        diff.notes.emplace_back("No update is predicted: OpenCL cannot update a command buffer from another graph.");
        return;
    }
    for (const auto backend : {oldGraph->backend, oldGraph->backend == Backend::Hip ? Backend::Cuda : Backend::Hip}) {
        progress.report(progress.done());
        addWhatTheDiffKnows(predictions.emplace_back(predictUpdate(backend, old, fresh, assumeNodePriority)), *this);
    }
}

const Refusal* Explanation::refusalWith(int code) const
{
    if (!own())
        return nullptr;
    const auto found = std::ranges::find(own()->refusals, code, [](const Refusal& each) { return each.result.code; });
    return found == own()->refusals.end() ? nullptr : &*found;
}

std::string predictionHeadline(const Prediction& prediction)
{
    const auto result = prediction.result();
    return result ? fmt::format("{} ({})", resultName(prediction.backend, result->code), result->code)
                  : "Too little is known to say";
}

std::vector<PredictionDetail> predictionDetails(const Prediction& prediction, const Graph& fresh)
{
    std::vector<PredictionDetail> details;
    for (const auto& refusal : prediction.refusals) {
        if (!details.empty()) {
            details.push_back({{"Also", fmt::format("{} By itself, that gives {}.", refusal.cause,
                                                    resultName(prediction.backend, refusal.result.code))}});
            continue;
        }
        if (refusal.result.errorNode)
            details.push_back({{"Node", mention(fresh, *refusal.result.errorNode)}});
        details.insert(details.end(),
                       {{{"Cause", refusal.cause}}, {{"Rule", refusal.rule}}, {{"Remedy", refusal.remedy}}});
    }
    for (const auto& caveat : prediction.caveats)
        details.push_back({{"Warning", fmt::format("{} At {}.", caveat.text, mentionAll(fresh, caveat.nodes))},
                           PredictionDetail::Kind::Caveat});
    for (const auto& fact : prediction.unknowns)
        details.push_back({{"Unknown", fact}, PredictionDetail::Kind::Unknown});
    return details;
}

std::string driverAnswer(const Explanation& explanation, const UpdateResult& answer)
{
    const auto& graph = *explanation.newGraph;
    auto text = fmt::format("The driver answered {} ({})", resultName(graph.backend, answer.code), answer.code);
    text += answer.errorNode && *answer.errorNode < graph.nodes.size()
                ? fmt::format(", at {}.", mention(graph, *answer.errorNode))
                : ", and named no node.";
    if (!explanation.refusalWith(answer.code))
        text += fmt::format(" The rules do not predict that from what was captured. {}",
                            resultExplanation(graph.backend, answer.code));
    return text;
}

} // namespace graphtune::explain
