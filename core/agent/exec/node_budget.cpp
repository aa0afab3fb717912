#include "core/agent/exec/node_budget.h"

#include "core/agent/guard.h"
#include "core/base/clock.h"

#include <cmath>
#include <utility>

namespace graphtune {
namespace {

constexpr std::size_t maxEditableNodes = 100'000;
/// A new graph counts as launched this often, which is more than a warm-up.
constexpr double launchesOnCredit = 16;

double halfLivesNow()
{
    constexpr double halfLifeNanoseconds = 60e9;
    return static_cast<double>(steadyNanoseconds()) / halfLifeNanoseconds;
}

} // namespace

struct BudgetShare::Ledger {
    std::mutex mutex;
    Ranking ranking;
    std::size_t nodes = 0;
};

BudgetShare::BudgetShare(std::weak_ptr<WatchedGraph> owner, std::size_t nodes)
    : m_owner(std::move(owner)), m_nodes(nodes), m_rank(std::log2(launchesOnCredit) + halfLivesNow())
{
    std::vector<std::shared_ptr<WatchedGraph>> evicted;
    auto& ledger = immortal<Ledger>();
    std::unique_lock lock(ledger.mutex);
    const auto victims = chooseVictims(ledger);
    evicted.reserve(victims.size());
    m_place = ledger.ranking.emplace(m_rank.load(), this);
    ledger.nodes += m_nodes;
    for (auto* victim : victims) {
        evicted.push_back(victim->m_owner.lock());
        victim->leave(ledger);
    }
    lock.unlock();
    for (const auto& graph : evicted)
        if (graph)
            guarded([&] { graph->lock({Cause::NoRoom, maxEditableNodes}, Route::AtNextStart); });
}

BudgetShare::~BudgetShare()
{
    auto& ledger = immortal<Ledger>();
    const std::lock_guard lock(ledger.mutex);
    leave(ledger);
}

std::vector<BudgetShare*> BudgetShare::chooseVictims(Ledger& ledger) const
{
    auto& ranking = ledger.ranking;
    std::vector<BudgetShare*> victims;
    auto next = ranking.begin();
    for (auto wanted = ledger.nodes + m_nodes; wanted > maxEditableNodes;) {
        if (next == ranking.end() || next->first > m_rank)
            throw Refused({Cause::NoRoom, maxEditableNodes});
        auto* share = next->second;
        if (const double rank = share->m_rank; rank > next->first) {
            auto entry = ranking.extract(next);
            entry.key() = rank;
            share->m_place = ranking.insert(std::move(entry));
        } else {
            victims.push_back(share);
            wanted -= share->m_nodes;
        }
        next = victims.empty() ? ranking.begin() : std::next(*victims.back()->m_place);
    }
    return victims;
}

void BudgetShare::leave(Ledger& ledger)
{
    if (const auto place = std::exchange(m_place, std::nullopt)) {
        ledger.ranking.erase(*place);
        ledger.nodes -= m_nodes;
    }
}

void BudgetShare::noteLaunches(std::uint64_t total)
{
    const auto now = halfLivesNow();
    m_recentLaunches *= std::exp2(m_countedAt - now);
    m_countedAt = now;
    m_recentLaunches += static_cast<double>(total - m_total);
    m_total = total;
    m_rank = std::max(m_rank.load(), std::log2(m_recentLaunches) + now);
}

} // namespace graphtune
