#include "core/explain/diff/pairing_cost.h"

#include <algorithm>

namespace graphtune::explain {
namespace {

/// How many of each list's hashes the other lacks.
std::pair<std::size_t, std::size_t> surpluses(const std::vector<Digest>& old, const std::vector<Digest>& fresh)
{
    std::unordered_map<Digest, std::ptrdiff_t> balance;
    for (const auto hash : old)
        ++balance[hash];
    for (const auto hash : fresh)
        --balance[hash];
    std::pair<std::size_t, std::size_t> sums;
    for (const auto& [hash, count] : balance)
        (count > 0 ? sums.first : sums.second) += std::abs(count);
    return sums;
}

void link(Pairing& pairing, NodeId old, NodeId fresh)
{
    if (old != unpaired)
        pairing.newOf[old] = fresh;
    if (fresh != unpaired)
        pairing.oldOf[fresh] = old;
}

/// The nodes up to two edges from one, or the nearest of them if there are many.
std::vector<NodeId> vicinity(NodeId centre, const Adjacency& links)
{
    constexpr std::size_t most = 24;
    std::vector<NodeId> nodes(centre == unpaired ? 0 : 1, centre);
    for (std::size_t hop = 0, next = 0; hop < 2; ++hop)
        for (const auto end = nodes.size(); next < end; ++next)
            for (const auto neighbours : {links.before[nodes[next]], links.after[nodes[next]]})
                for (const NodeId neighbour : neighbours.first(std::min(most, neighbours.size())))
                    if (nodes.size() < most && std::ranges::count(nodes, neighbour) == 0)
                        nodes.push_back(neighbour);
    return nodes;
}

void addPartners(const std::vector<NodeId>& nodes, const std::vector<NodeId>& partners, std::vector<NodeId>& list)
{
    for (const NodeId node : nodes)
        if (partners[node] != unpaired && std::ranges::count(list, partners[node]) == 0)
            list.push_back(partners[node]);
}

} // namespace

std::size_t PairingCost::ofNode(NodeId fresh, const Pairing& pairing, RewiringFinder& rewiring) const
{
    const NodeId old = pairing.oldOf[fresh];
    // Its own insertion, and the removal of the node that is left without it.
    if (old == unpaired)
        return 2 * changeCost;
    const auto own = m_old[Likeness::Name][old] != m_new[Likeness::Name][fresh]     ? replacementCost
                     : m_old[Likeness::Label][old] != m_new[Likeness::Label][fresh] ? changeCost
                                                                                    : 0;
    return own + (m_edgesCount && rewiring.of(fresh).any() ? changeCost : 0);
}

std::size_t PairingCost::of(const Pairing& pairing) const
{
    RewiringFinder rewiring(m_old.links, m_new.links, pairing);
    auto cost = changeCost * m_old.size();
    for (NodeId fresh = 0; fresh < m_new.size(); ++fresh)
        cost += ofNode(fresh, pairing, rewiring);
    return cost - changeCost * m_new.size();
}

std::size_t PairingCost::least() const
{
    const auto labels = surpluses(m_old[Likeness::Label], m_new[Likeness::Label]);
    const auto names = surpluses(m_old[Likeness::Name], m_new[Likeness::Name]);
    return changeCost * std::max(labels.first, labels.second) +
           (replacementCost - changeCost) * std::min(names.first, names.second);
}

bool PairingCost::dropStrays(Pairing& pairing) const
{
    std::vector<NodeId> seenBy(m_new.size(), unpaired);
    const auto share = [&](NodeId fresh, const Lists& oldLists, const Lists& newLists) {
        for (const NodeId neighbour : newLists[fresh])
            seenBy[neighbour] = fresh;
        return std::ranges::any_of(oldLists[pairing.oldOf[fresh]], [&](NodeId neighbour) {
            return pairing.newOf[neighbour] != unpaired && seenBy[pairing.newOf[neighbour]] == fresh;
        });
    };
    bool dropped = false;
    for (NodeId fresh = 0; fresh < m_new.size(); ++fresh) {
        const NodeId old = pairing.oldOf[fresh];
        if (old == unpaired || (m_old.links.after[old].empty() && m_new.links.after[fresh].empty()) ||
            share(fresh, m_old.links.before, m_new.links.before) || share(fresh, m_old.links.after, m_new.links.after))
            continue;
        pairing.newOf[old] = pairing.oldOf[fresh] = unpaired;
        dropped = true;
    }
    return dropped;
}

/// Pairs the two, and their former partners with each other. Judges that by the nodes that it touches.
bool PairingCost::tryExchange(NodeId old, NodeId fresh, Pairing& pairing, RewiringFinder& rewiring) const
{
    constexpr std::size_t mostTouched = 64;
    const NodeId otherOld = pairing.oldOf[fresh];
    const NodeId otherNew = pairing.newOf[old];
    std::vector<NodeId> touched{fresh, otherNew};
    for (const auto& [oldNode, newNode] : {std::pair(old, otherNew), std::pair(otherOld, fresh)}) {
        const auto olds = oldNode == unpaired ? std::span<const NodeId>() : m_old.links.after[oldNode];
        const auto news = newNode == unpaired ? std::span<const NodeId>() : m_new.links.after[newNode];
        if (olds.size() + news.size() > mostTouched)
            return false;
        for (const NodeId target : olds)
            touched.push_back(pairing.newOf[target]);
        touched.insert(touched.end(), news.begin(), news.end());
    }
    std::erase(touched, unpaired);
    std::ranges::sort(touched);
    touched.erase(std::ranges::unique(touched).begin(), touched.end());
    if (std::ranges::any_of(touched, [&](NodeId node) { return m_new.links.before[node].size() > mostTouched; }))
        return false;
    const auto cost = [&] {
        std::size_t sum = 0;
        for (const NodeId node : touched)
            sum += ofNode(node, pairing, rewiring);
        return sum;
    };
    const auto before = cost();
    link(pairing, otherOld, otherNew);
    link(pairing, old, fresh);
    if (cost() < before)
        return true;
    link(pairing, otherOld, fresh);
    link(pairing, old, otherNew);
    return false;
}

bool PairingCost::exchangePartners(Pairing& pairing) const
{
    // Graphs with more changes than this have too little in common for the last few to matter.
    constexpr std::size_t mostChanges = 100;
    constexpr int mostRounds = 4;
    std::ptrdiff_t triesLeft = 20'000;
    bool improved = false;
    for (int round = 0; round < mostRounds && triesLeft > 0; ++round) {
        RewiringFinder rewiring(m_old.links, m_new.links, pairing);
        std::vector<std::pair<NodeId, NodeId>> changes;
        for (NodeId fresh = 0; fresh < m_new.size(); ++fresh)
            if (ofNode(fresh, pairing, rewiring) > 0)
                changes.emplace_back(pairing.oldOf[fresh], fresh);
        for (NodeId old = 0; old < m_old.size(); ++old)
            if (pairing.newOf[old] == unpaired)
                changes.emplace_back(old, unpaired);
        bool exchanged = false;
        if (changes.size() > mostChanges)
            break;
        for (const auto& [changedOld, changedNew] : changes) {
            auto olds = vicinity(changedOld, m_old.links);
            auto news = vicinity(changedNew, m_new.links);
            addPartners(olds, pairing.newOf, news);
            addPartners(news, pairing.oldOf, olds);
            // A removed node may be one that was inserted, however far away.
            for (const auto& [old, fresh] : changes)
                if (changedNew == unpaired && old == unpaired && std::ranges::count(news, fresh) == 0)
                    news.push_back(fresh);
            for (const NodeId old : olds)
                for (const NodeId fresh : news)
                    if (pairing.newOf[old] != fresh && (old == changedOld || fresh == changedNew ||
                                                        m_old[Likeness::Name][old] == m_new[Likeness::Name][fresh]))
                        exchanged |= triesLeft-- > 0 && tryExchange(old, fresh, pairing, rewiring);
        }
        if (!exchanged)
            break;
        improved = true;
    }
    return improved;
}

} // namespace graphtune::explain
