#pragma once

#include "core/agent/watched_graph.h"

namespace graphtune {

/// One graph's part of the nodes that a process keeps editable. Each takes a clone, which costs the driver host memory
/// for as long as the program keeps its exec. A graph has to be cloned before anything shows whether it matters, so a
/// new one takes the place of those that have been launched least of late.
class BudgetShare {
public:
    /// Locks the graphs that have to give way, which are all older than `owner`. Throws Error if there is no room.
    BudgetShare(std::weak_ptr<WatchedGraph> owner, std::size_t nodes);
    BudgetShare(const BudgetShare&) = delete;
    BudgetShare& operator=(const BudgetShare&) = delete;
    ~BudgetShare();

    /// `total` is all of the graph's launches so far.
    void noteLaunches(std::uint64_t total);

private:
    using Ranking = std::multimap<double, BudgetShare*>;
    struct Ledger;

    /// With the ledger's mutex held.
    std::vector<BudgetShare*> chooseVictims(Ledger& ledger) const;
    void leave(Ledger& ledger);

    std::weak_ptr<WatchedGraph> m_owner;
    std::size_t m_nodes;
    std::optional<Ranking::iterator> m_place; ///< By a rank that it has had, which is never above its present one.

    /// The logarithm of the recent launches, plus the time in half-lives: it need not be renewed as they fade.
    std::atomic<double> m_rank;
    double m_recentLaunches = 0;
    double m_countedAt = 0;
    std::uint64_t m_total = 0;
};

} // namespace graphtune
