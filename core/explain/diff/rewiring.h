#pragma once

#include "core/model/adjacency.h"

namespace graphtune::explain {

constexpr NodeId unpaired = UINT32_MAX;

/// Which node of the old graph is which of the new one.
struct Pairing {
    Pairing() = default;
    Pairing(std::size_t oldCount, std::size_t newCount) : newOf(oldCount, unpaired), oldOf(newCount, unpaired) {}

    void add(NodeId old, NodeId fresh)
    {
        newOf[old] = fresh;
        oldOf[fresh] = old;
    }

    std::vector<NodeId> newOf;
    std::vector<NodeId> oldOf;
};

/// In nodes of the new graph.
struct Rewiring {
    std::vector<NodeId> lost;
    std::vector<NodeId> gained;

    bool any() const { return !lost.empty() || !gained.empty(); }
};

/// Finds the dependencies that changed between paired nodes. An edge that an inserted node has split, or that closes
/// the gap of a removed one, belongs to that insertion or removal.
class RewiringFinder {
public:
    RewiringFinder(const Adjacency& old, const Adjacency& fresh, const Pairing& pairing);

    Rewiring of(NodeId fresh);

private:
    /// The latest walk back through one graph's unpaired nodes.
    struct Walk {
        std::vector<std::uint32_t> seenIn;
        std::uint32_t number = 1;
        std::vector<NodeId> from = {};
    };

    /// Drops those of `sources` that `node` still depends on through unpaired nodes alone.
    void dropBridged(std::vector<NodeId>& sources, NodeId node, const Adjacency& links,
                     std::span<const NodeId> partners, Walk& walk);

    const Adjacency& m_old;
    const Adjacency& m_new;
    const Pairing& m_pairing;
    std::size_t m_stepsLeft; ///< Keeps graphs that have little in common from taking quadratic time.
    Walk m_oldWalk;
    Walk m_newWalk;
};

} // namespace graphtune::explain
