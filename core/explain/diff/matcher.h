#pragma once

#include "core/explain/diff/node_facts.h"
#include "core/explain/diff/rewiring.h"

namespace graphtune::explain {

/// What two nodes must share to be paired, from the most to the least.
enum class Likeness {
    Whole,   ///< Their place in everything that they are connected to.
    Lineage, ///< Both of the next two.
    Above,   ///< All that they depend on.
    Below,   ///< All that depends on them.
    Near,    ///< The nodes within two edges.
    Label,
    Name,
    Kind,
    Nothing,
};

/// One body, with a hash of each node for each likeness. Nodes are numbered by their places in the body.
struct KeyedBody {
    KeyedBody(Adjacency edges, std::span<const NodeId> nodes, std::span<const Signature> signatures);

    /// Until this is called, only the keys from Label on are there.
    void addStructuralKeys();

    std::size_t size() const { return links.before.size(); }
    const std::vector<Digest>& operator[](Likeness likeness) const { return keys[static_cast<std::size_t>(likeness)]; }

    Adjacency links;
    std::array<std::vector<Digest>, static_cast<std::size_t>(Likeness::Nothing) + 1> keys;
};

enum class Search {
    Anywhere, ///< Among all unpaired nodes, and then on from each new pair.
    Adjacent, ///< Among the neighbours of pairs.
    InOrder,  ///< As a text diff would, in the order of creation.
};

enum class Rigour {
    Unique,      ///< Only where each side has one candidate.
    Agreeing,    ///< The same, and their paired neighbours must be the same too.
    AnyAgreeing, ///< Agreeing, and of several candidates the earliest.
};

struct MatchStep {
    Search search;
    Likeness likeness;
    Rigour rigour = Rigour::Unique;
};

/// Pairs the nodes of two bodies step by step. A step never undoes a pair.
class Matcher {
public:
    Matcher(const KeyedBody& old, const KeyedBody& fresh);

    void run(std::span<const MatchStep> steps);
    Pairing take() { return std::move(m_pairing); }

private:
    struct Side {
        explicit Side(const KeyedBody& keyed);

        const KeyedBody& body;
        std::vector<Digest> pairedNeighbours;
        std::vector<NodeId> all;
        std::vector<NodeId> entries;
        std::vector<NodeId> exits;
        std::vector<std::pair<Digest, NodeId>> candidates;
    };

    /// Nodes that a step cannot tell apart, the earliest last.
    struct Tie {
        std::vector<NodeId> old;
        std::vector<NodeId> fresh;
    };

    Digest keyOf(const Side& side, NodeId node) const;
    void pair(NodeId old, NodeId fresh);
    void pairAmong(std::span<const NodeId> old, std::span<const NodeId> fresh);
    void pairInOrder();
    void spread();
    void breakTie();

    Side m_old;
    Side m_new;
    Pairing m_pairing;
    MatchStep m_step{};
    std::vector<NodeId> m_paired; ///< Of the new body, in the order of pairing.
    std::vector<Tie> m_ties;
};

} // namespace graphtune::explain
