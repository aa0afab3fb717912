#pragma once

#include "core/explain/diff/matcher.h"

namespace graphtune::explain {

constexpr std::size_t changeCost = 2;
/// A node in another's place costs more than one change and less than two, a removal and an insertion.
constexpr std::size_t replacementCost = 3;

/// Rates pairings of two bodies by the changes that they need, and mends those that are nearly right.
class PairingCost {
public:
    PairingCost(const KeyedBody& old, const KeyedBody& fresh, bool edgesCount)
        : m_old(old), m_new(fresh), m_edgesCount(edgesCount)
    {
    }

    std::size_t of(const Pairing& pairing) const;
    /// No pairing costs less.
    std::size_t least() const;

    /// Undoes pairs that share no neighbour: a kernel removed here and inserted there rewires more than it explains.
    /// Returns whether there were any.
    bool dropStrays(Pairing& pairing) const;
    /// Exchanges partners around each change while that costs less. Returns whether it has.
    bool exchangePartners(Pairing& pairing) const;

private:
    std::size_t ofNode(NodeId fresh, const Pairing& pairing, RewiringFinder& rewiring) const;
    bool tryExchange(NodeId old, NodeId fresh, Pairing& pairing, RewiringFinder& rewiring) const;

    const KeyedBody& m_old;
    const KeyedBody& m_new;
    bool m_edgesCount;
};

} // namespace graphtune::explain
