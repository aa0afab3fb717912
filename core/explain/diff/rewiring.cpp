#include "core/explain/diff/rewiring.h"

#include <algorithm>
#include <utility>

namespace graphtune::explain {

RewiringFinder::RewiringFinder(const Adjacency& old, const Adjacency& fresh, const Pairing& pairing)
    : m_old(old), m_new(fresh), m_pairing(pairing),
      m_stepsLeft(300'000 + 24 * (pairing.newOf.size() + pairing.oldOf.size())),
      m_oldWalk{std::vector<std::uint32_t>(pairing.newOf.size())},
      m_newWalk{std::vector<std::uint32_t>(pairing.oldOf.size())}
{
}

void RewiringFinder::dropBridged(std::vector<NodeId>& sources, NodeId node, const Adjacency& links,
                                 std::span<const NodeId> partners, Walk& walk)
{
    if (sources.empty())
        return;
    std::vector<NodeId> pending;
    std::ranges::copy_if(links.before[node], std::back_inserter(pending),
                         [&](NodeId source) { return partners[source] == unpaired; });
    // All of the nodes below one inserted join have the same walk.
    if (pending != walk.from) {
        walk.from = pending;
        for (++walk.number; !pending.empty() && m_stepsLeft > 0;) {
            const auto earlier = links.before[pending.back()];
            pending.pop_back();
            m_stepsLeft -= std::min(m_stepsLeft, 1 + earlier.size());
            for (const NodeId source : earlier)
                if (std::exchange(walk.seenIn[source], walk.number) != walk.number && partners[source] == unpaired)
                    pending.push_back(source);
        }
    }
    std::erase_if(sources, [&](NodeId source) { return walk.seenIn[source] == walk.number; });
}

Rewiring RewiringFinder::of(NodeId fresh)
{
    const NodeId old = m_pairing.oldOf[fresh];
    const auto inNew = [&](NodeId node) { return m_pairing.newOf[node]; };
    if (std::ranges::equal(m_old.before[old], m_new.before[fresh], {}, inNew))
        return {};
    std::vector<NodeId> before;
    std::vector<NodeId> after;
    for (const NodeId source : m_old.before[old])
        if (inNew(source) != unpaired)
            before.push_back(inNew(source));
    for (const NodeId source : m_new.before[fresh])
        if (m_pairing.oldOf[source] != unpaired)
            after.push_back(source);
    std::ranges::sort(before);
    std::ranges::sort(after);
    Rewiring rewiring;
    std::ranges::set_difference(before, after, std::back_inserter(rewiring.lost));
    std::ranges::set_difference(after, before, std::back_inserter(rewiring.gained));
    dropBridged(rewiring.lost, fresh, m_new, m_pairing.oldOf, m_newWalk);
    std::ranges::transform(rewiring.gained, rewiring.gained.begin(),
                           [&](NodeId node) { return m_pairing.oldOf[node]; });
    dropBridged(rewiring.gained, old, m_old, m_pairing.newOf, m_oldWalk);
    std::ranges::transform(rewiring.gained, rewiring.gained.begin(), inNew);
    return rewiring;
}

} // namespace graphtune::explain
