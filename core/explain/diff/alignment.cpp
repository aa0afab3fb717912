#include "core/explain/diff/alignment.h"

#include "core/explain/diff/pairing_cost.h"

#include <algorithm>

namespace graphtune::explain {
namespace {

using enum Search;
using enum Likeness;
using enum Rigour;

/// A change leaves all that is above the nodes before it, and all that is below the nodes after it, as they were.
constexpr auto fromAbove = std::to_array<MatchStep>({
    {Anywhere, Whole, AnyAgreeing},
    {Anywhere, Lineage, Agreeing},
    {Anywhere, Above, Agreeing},
    {Anywhere, Below, Agreeing},
    {Anywhere, Near, Agreeing},
});
constexpr auto fromBelow = std::to_array<MatchStep>({
    {Anywhere, Lineage, Agreeing},
    {Anywhere, Below, Agreeing},
    {Adjacent, Below, AnyAgreeing},
    {Anywhere, Above, Agreeing},
});
/// Repeated layers with several changes between them differ only in where they come.
constexpr auto bySurroundings = std::to_array<MatchStep>({{InOrder, Near}});
constexpr auto byLabels = std::to_array<MatchStep>({{InOrder, Label}});
constexpr auto byNames = std::to_array<MatchStep>({{InOrder, Name}});

/// Every plan ends by asking for less and less.
constexpr auto closing = std::to_array<MatchStep>({
    {Adjacent, Near, Agreeing},
    {Adjacent, Label, Agreeing},
    {Adjacent, Lineage, AnyAgreeing},
    {InOrder, Near},
    {Adjacent, Label, Agreeing},
    {Adjacent, Below, AnyAgreeing},
    {Adjacent, Above, AnyAgreeing},
    {Adjacent, Label, AnyAgreeing},
    {Adjacent, Name, AnyAgreeing},
    {Adjacent, Label},
    {Anywhere, Label},
    {Adjacent, Name},
    {Anywhere, Name},
    {Adjacent, Name, AnyAgreeing},
    {InOrder, Name},
    {Adjacent, Kind, AnyAgreeing},
    {Adjacent, Nothing, AnyAgreeing},
});

Pairing alignBody(KeyedBody old, KeyedBody fresh, bool edgesCount, Progress& progress)
{
    const PairingCost cost(old, fresh, edgesCount);
    Pairing best(old.size(), fresh.size());
    auto bestCost = cost.of(best);
    const auto consider = [&](const Pairing& pairing) {
        if (const auto its = cost.of(pairing); its < bestCost) {
            bestCost = its;
            best = pairing;
        }
    };
    if (old.size() == fresh.size()) {
        auto inPlace = best;
        for (NodeId node = 0; node < old.size(); ++node)
            inPlace.add(node, node);
        consider(inPlace);
    }
    auto enough = bestCost == 0 ? 0 : cost.least();
    if (bestCost <= enough)
        return best;
    old.addStructuralKeys();
    fresh.addStructuralKeys();
    // The first plan finds graphs that are the same, so after it one change cannot be bettered.
    enough = std::max(enough, changeCost);
    using Plan = std::span<const MatchStep>;
    for (const Plan plan : std::array<Plan, 5>{fromAbove, bySurroundings, fromBelow, byLabels, byNames}) {
        progress.report(progress.done());
        Matcher matcher(old, fresh);
        matcher.run(plan);
        matcher.run(closing);
        auto pairing = matcher.take();
        consider(pairing);
        // No plan makes much of large graphs that have little in common.
        constexpr std::size_t hopeless = 10'000;
        if (plan.data() != fromAbove.data() && bestCost > enough + hopeless)
            break;
        for (const auto mend : {&PairingCost::dropStrays, &PairingCost::exchangePartners})
            if (bestCost > enough && (cost.*mend)(pairing))
                consider(pairing);
        if (bestCost <= enough)
            break;
    }
    return best;
}

} // namespace

Pairing align(const IndexedGraph& old, const IndexedGraph& fresh, NodeComparer& comparer, Progress& progress)
{
    const auto oldSignatures = comparer.signaturesOf(old.graph);
    const auto newSignatures = comparer.signaturesOf(fresh.graph);
    const bool edgesCount = !old.graph.observedOrder && !fresh.graph.observedOrder;
    Pairing pairing(oldSignatures.size(), newSignatures.size());
    const std::function<void(Body, Body)> alignBodies = [&](Body olds, Body news) {
        const auto places = alignBody({old.linksWithin(olds), olds, oldSignatures},
                                      {fresh.linksWithin(news), news, newSignatures}, edgesCount, progress);
        for (NodeId place = 0; place < news.size(); ++place) {
            if (places.oldOf[place] == unpaired)
                continue;
            const NodeId partner = olds[places.oldOf[place]];
            pairing.add(partner, news[place]);
            if (old[partner].kind == fresh[news[place]].kind)
                forEachBody(old, partner, fresh, news[place], alignBodies);
        }
    };
    forEachBody(old, std::nullopt, fresh, std::nullopt, alignBodies);
    return pairing;
}

} // namespace graphtune::explain
