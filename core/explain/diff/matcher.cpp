// The matcher decides which node of an old body is which node of a new one.
//
// Each node has a key for each likeness: a hash of the node alone, or of the node and some of its surroundings. A plan
// is a list of steps from strict likenesses to loose ones, and a step pairs the unpaired nodes whose keys are equal.
// Pairs then spread: the neighbours of two paired nodes are compared among themselves, where a key that is common in
// the body is often unique. Candidates that a step cannot tell apart form a tie, which is broken one pair at a time,
// and only when nothing else can spread.
#include "core/explain/diff/matcher.h"

#include "core/explain/diff/subsequence.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace graphtune::explain {
namespace {

Digest sumOver(std::span<const NodeId> nodes, const std::vector<Digest>& hashes)
{
    Digest sum = 0;
    for (const NodeId node : nodes)
        sum += hashes[node];
    return sum;
}

/// Mixes into each node's hash those of all that `order` visits before it and `sources` leads to.
std::vector<Digest> accumulated(std::vector<Digest> hashes, const auto& order, const Lists& sources)
{
    for (const NodeId node : order)
        hashes[node] = mixed(hashes[node], sumOver(sources[node], hashes));
    return hashes;
}

std::vector<Digest> widened(const std::vector<Digest>& hashes, const Adjacency& links)
{
    std::vector<Digest> wider(hashes.size());
    for (NodeId node = 0; node < hashes.size(); ++node)
        wider[node] =
            mixed(mixed(hashes[node], sumOver(links.before[node], hashes)), sumOver(links.after[node], hashes));
    return wider;
}

} // namespace

KeyedBody::KeyedBody(Adjacency edges, std::span<const NodeId> nodes, std::span<const Signature> signatures)
    : links(std::move(edges))
{
    for (const auto& [likeness, member] :
         {std::pair(Likeness::Label, &Signature::label), std::pair(Likeness::Name, &Signature::name),
          std::pair(Likeness::Kind, &Signature::kind)})
        for (const NodeId node : nodes)
            keys[static_cast<std::size_t>(likeness)].push_back(signatures[node].*member);
    keys.back().resize(nodes.size());
}

void KeyedBody::addStructuralKeys()
{
    const auto order = links.order();
    const auto downwards = [&](std::vector<Digest> hashes) {
        return accumulated(std::move(hashes), order, links.before);
    };
    const auto upwards = [&](std::vector<Digest> hashes) {
        return accumulated(std::move(hashes), order | std::views::reverse, links.after);
    };
    const auto key = [&](Likeness likeness) -> auto& { return keys[static_cast<std::size_t>(likeness)]; };
    key(Likeness::Above) = downwards(key(Likeness::Label));
    key(Likeness::Below) = upwards(key(Likeness::Label));
    std::ranges::transform(key(Likeness::Above), key(Likeness::Below), std::back_inserter(key(Likeness::Lineage)),
                           mixed);
    key(Likeness::Whole) = upwards(downwards(upwards(downwards(key(Likeness::Lineage)))));
    key(Likeness::Near) = widened(widened(key(Likeness::Label), links), links);
}

Matcher::Side::Side(const KeyedBody& keyed) : body(keyed), pairedNeighbours(keyed.size())
{
    for (NodeId node = 0; node < body.size(); ++node) {
        all.push_back(node);
        if (body.links.before[node].empty())
            entries.push_back(node);
        if (body.links.after[node].empty())
            exits.push_back(node);
    }
}

Matcher::Matcher(const KeyedBody& old, const KeyedBody& fresh)
    : m_old(old), m_new(fresh), m_pairing(old.size(), fresh.size())
{
}

Digest Matcher::keyOf(const Side& side, NodeId node) const
{
    return side.body[m_step.likeness][node] + (m_step.rigour == Rigour::Unique ? 0 : side.pairedNeighbours[node]);
}

void Matcher::pair(NodeId old, NodeId fresh)
{
    m_pairing.add(old, fresh);
    m_paired.push_back(fresh);
    for (const auto& [side, node] : {std::pair(&m_old, old), std::pair(&m_new, fresh)}) {
        for (const NodeId source : side->body.links.before[node])
            side->pairedNeighbours[source] += mixed(1, fresh);
        for (const NodeId target : side->body.links.after[node])
            side->pairedNeighbours[target] += mixed(2, fresh);
    }
}

void Matcher::pairAmong(std::span<const NodeId> old, std::span<const NodeId> fresh)
{
    const auto gather = [&](Side& side, std::span<const NodeId> nodes, const std::vector<NodeId>& partners) {
        side.candidates.clear();
        for (const NodeId node : nodes)
            if (partners[node] == unpaired)
                side.candidates.emplace_back(keyOf(side, node), node);
        return !side.candidates.empty();
    };
    if (!gather(m_old, old, m_pairing.newOf) || !gather(m_new, fresh, m_pairing.oldOf))
        return;
    for (auto* side : {&m_old, &m_new}) {
        std::ranges::sort(side->candidates, std::greater());
        // A dump can repeat an edge.
        side->candidates.erase(std::ranges::unique(side->candidates).begin(), side->candidates.end());
    }
    const auto takeGroup = [](std::span<const std::pair<Digest, NodeId>>& rest, Digest key) {
        const auto size =
            std::ranges::find_if(rest, [&](const auto& each) { return each.first != key; }) - rest.begin();
        return std::exchange(rest, rest.subspan(size)).first(size) | std::views::values;
    };
    std::span<const std::pair<Digest, NodeId>> left = m_old.candidates;
    std::span<const std::pair<Digest, NodeId>> right = m_new.candidates;
    while (!left.empty() && !right.empty()) {
        const auto key = std::max(left[0].first, right[0].first);
        const auto olds = takeGroup(left, key);
        const auto news = takeGroup(right, key);
        if (olds.size() == 1 && news.size() == 1)
            pair(olds[0], news[0]);
        else if (!olds.empty() && !news.empty() && m_step.rigour == Rigour::AnyAgreeing)
            m_ties.push_back({{olds.begin(), olds.end()}, {news.begin(), news.end()}});
    }
}

/// Makes one pair at most, because what follows from it can tell the rest apart.
void Matcher::breakTie()
{
    constexpr std::size_t longestScan = 64;
    auto& [olds, news] = m_ties.back();
    while (!olds.empty() && m_pairing.newOf[olds.back()] != unpaired)
        olds.pop_back();
    if (olds.empty() || news.empty()) {
        m_ties.pop_back();
        return;
    }
    const NodeId fresh = news.back();
    news.pop_back();
    for (const NodeId old : olds | std::views::reverse | std::views::take(longestScan))
        if (m_pairing.oldOf[fresh] == unpaired && m_pairing.newOf[old] == unpaired &&
            keyOf(m_old, old) == keyOf(m_new, fresh))
            pair(old, fresh);
}

void Matcher::spread()
{
    for (std::size_t next = 0; next < m_paired.size() || !m_ties.empty();) {
        if (next == m_paired.size()) {
            breakTie();
            continue;
        }
        const NodeId fresh = m_paired[next++];
        const NodeId old = m_pairing.oldOf[fresh];
        pairAmong(m_old.body.links.after[old], m_new.body.links.after[fresh]);
        pairAmong(m_old.body.links.before[old], m_new.body.links.before[fresh]);
    }
}

void Matcher::pairInOrder()
{
    const auto unpairedOf = [&](const Side& side, const std::vector<NodeId>& partners) {
        std::pair<std::vector<NodeId>, std::vector<Digest>> rest;
        for (const NodeId node : side.all) {
            if (partners[node] == unpaired) {
                rest.first.push_back(node);
                rest.second.push_back(keyOf(side, node));
            }
        }
        return rest;
    };
    const auto [olds, oldKeys] = unpairedOf(m_old, m_pairing.newOf);
    const auto [news, newKeys] = unpairedOf(m_new, m_pairing.oldOf);
    for (const auto& [old, fresh] : commonSubsequence(oldKeys, newKeys))
        pair(olds[old], news[fresh]);
}

void Matcher::run(std::span<const MatchStep> steps)
{
    for (const auto& step : steps) {
        if (m_paired.size() == std::min(m_old.all.size(), m_new.all.size()))
            return;
        m_step = step;
        if (step.search == Search::InOrder) {
            pairInOrder();
            continue;
        }
        if (step.search == Search::Anywhere) {
            pairAmong(m_old.all, m_new.all);
        } else {
            spread();
            pairAmong(m_old.entries, m_new.entries);
            pairAmong(m_old.exits, m_new.exits);
        }
        spread();
    }
}

} // namespace graphtune::explain
