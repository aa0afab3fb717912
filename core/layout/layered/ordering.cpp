#include "core/layout/layered/layered.h"

#include <algorithm>
#include <random>
#include <ranges>

namespace graphtune {
namespace {

/// Sorts each row by where its neighbours are, sweeping down and up, and swaps neighbours while that helps.
class RowSorter {
public:
    explicit RowSorter(Layers& layers)
        : m_layers(layers), m_rows(layers.rows), m_above(layers.neighbours.before), m_below(layers.neighbours.after),
          m_place(layers.vertexCount())
    {
        for (const auto& row : m_rows)
            for (std::uint32_t at = 0; at < row.size(); ++at)
                m_place[row[at]] = at;
    }

    /// Depth first, which leaves a tree or nested forks without any crossing.
    void start(bool fromTop, bool shuffles)
    {
        const auto& onward = fromTop ? m_below : m_above;
        const auto& back = fromTop ? m_above : m_below;
        for (auto& row : m_rows)
            row.clear();
        std::vector<bool> isSeen(m_place.size());
        std::vector<NodeId> stack;
        std::vector<NodeId> roots;
        for (NodeId turn = 0; turn < m_layers.nodeCount; ++turn) {
            const NodeId node = fromTop ? turn : m_layers.nodeCount - 1 - turn;
            if (!back[node].empty())
                continue;
            roots.push_back(node);
            if (shuffles)
                std::swap(roots.back(), roots[m_random() % roots.size()]);
        }
        for (const NodeId root : roots) {
            stack.push_back(root);
            while (!stack.empty()) {
                const NodeId vertex = stack.back();
                stack.pop_back();
                if (isSeen[vertex])
                    continue;
                isSeen[vertex] = true;
                auto& row = m_rows[m_layers.rank[vertex]];
                m_place[vertex] = row.size();
                row.push_back(vertex);
                // A side branch that joins here belongs next to this one, not at the far end of its row.
                for (const NodeId other : back[vertex])
                    if (!isSeen[other] && isSideBranch(other, back))
                        stack.push_back(other);
                for (std::size_t added = 0; const NodeId next : onward[vertex] | std::views::reverse) {
                    stack.push_back(next);
                    if (shuffles)
                        std::swap(stack.back(), stack[stack.size() - 1 - m_random() % ++added]);
                }
            }
        }
    }

    void sweep(std::size_t turn)
    {
        const bool downwards = turn % 2 == 0;
        const bool turnsTies = turn % 4 >= 2;
        for (std::size_t step = 1; step < m_rows.size(); ++step)
            sortRow(m_rows[downwards ? step : m_rows.size() - 1 - step], downwards ? m_above : m_below, turnsTies);
        swapNeighbours(!turnsTies);
    }

    void swapNeighbours(bool turnsTies)
    {
        constexpr int mostPasses = 12;
        std::vector<bool> isStale(m_rows.size() + 2, true);
        bool hasGained = true;
        for (int pass = 0; hasGained && pass < mostPasses; ++pass) {
            hasGained = false;
            for (std::size_t rank = 0; rank < m_rows.size(); ++rank) {
                if (!isStale[rank + 1])
                    continue;
                isStale[rank + 1] = false;
                if (swapInRow(m_rows[rank], turnsTies)) {
                    hasGained = true;
                    std::fill_n(isStale.begin() + static_cast<std::ptrdiff_t>(rank), 3, true);
                }
            }
        }
    }

    std::uint64_t crossings() const
    {
        std::uint64_t count = 0;
        std::vector<std::uint32_t> tree; // Fenwick's, of the links so far by where they end, counted from the right.
        for (std::size_t rank = 0; rank + 1 < m_rows.size(); ++rank) {
            const auto size = m_rows[rank + 1].size();
            tree.assign(size + 1, 0);
            for (const NodeId vertex : m_rows[rank]) {
                for (const NodeId target : m_below[vertex])
                    for (auto at = size - m_place[target] - 1; at > 0; at &= at - 1)
                        count += tree[at];
                for (const NodeId target : m_below[vertex])
                    for (auto at = size - m_place[target]; at <= size; at += at & -at)
                        ++tree[at];
            }
        }
        return count;
    }

    const std::vector<std::uint32_t>& places() const { return m_place; }

    void restore(std::vector<std::uint32_t> places)
    {
        m_place = std::move(places);
        for (NodeId vertex = 0; vertex < m_place.size(); ++vertex)
            m_rows[m_layers.rank[vertex]][m_place[vertex]] = vertex;
    }

private:
    static bool isSideBranch(NodeId vertex, const Lists& back)
    {
        constexpr int longest = 8;
        for (int step = 0; step < longest && back[vertex].size() == 1; ++step)
            vertex = back[vertex][0];
        return back[vertex].empty();
    }

    /// A vertex with no neighbour on that side keeps its place.
    void sortRow(std::vector<NodeId>& row, const Lists& neighbours, bool turnsTies)
    {
        m_keys.clear();
        for (const NodeId vertex : row) {
            double sum = 0;
            for (const NodeId other : neighbours[vertex])
                sum += m_place[other];
            if (const auto count = neighbours[vertex].size(); count > 0)
                m_keys.emplace_back(sum / static_cast<double>(count), turnsTies ? ~m_place[vertex] : m_place[vertex],
                                    vertex);
        }
        std::ranges::sort(m_keys);
        auto next = m_keys.begin();
        for (std::uint32_t at = 0; at < row.size(); ++at) {
            if (!neighbours[row[at]].empty())
                row[at] = std::get<2>(*next++);
            m_place[row[at]] = at;
        }
    }

    /// The crossings between the links of two vertices as they stand, and with the two swapped.
    std::pair<std::size_t, std::size_t> crossingsOf(NodeId left, NodeId right) const
    {
        constexpr std::size_t mostPairs = 4096;
        std::pair<std::size_t, std::size_t> counts;
        for (const auto* neighbours : {&m_above, &m_below}) {
            const auto ofLeft = (*neighbours)[left];
            const auto ofRight = (*neighbours)[right];
            if (ofLeft.size() * ofRight.size() > mostPairs)
                return {};
            for (const NodeId one : ofLeft) {
                for (const NodeId other : ofRight) {
                    counts.first += m_place[one] > m_place[other] ? 1 : 0;
                    counts.second += m_place[one] < m_place[other] ? 1 : 0;
                }
            }
        }
        return counts;
    }

    /// Swapping on a tie moves a crossing along its edges, to where it may come undone.
    bool swapInRow(std::vector<NodeId>& row, bool turnsTies)
    {
        bool hasGained = false;
        for (std::size_t at = 1; at < row.size(); ++at) {
            const auto [now, swapped] = crossingsOf(row[at - 1], row[at]);
            if (swapped < now || (turnsTies && swapped == now && now > 0)) {
                std::swap(m_place[row[at - 1]], m_place[row[at]]);
                std::swap(row[at - 1], row[at]);
                hasGained |= swapped < now;
            }
        }
        return hasGained;
    }

    const Layers& m_layers;
    std::vector<std::vector<NodeId>>& m_rows;
    const Lists& m_above;
    const Lists& m_below;
    std::vector<std::uint32_t> m_place; ///< By vertex, in its row.
    std::vector<std::tuple<double, std::uint32_t, NodeId>> m_keys;
    std::minstd_rand m_random; ///< Its numbers are the same on every system.
};

} // namespace

std::uint64_t countCrossings(Layers& layers)
{
    return RowSorter(layers).crossings();
}

std::uint64_t orderRows(Layers& layers, std::size_t sweeps, const std::function<void(double)>& report)
{
    // A short diagram settles within a few sweeps, and gains more from starting again.
    const auto perStart = std::min(sweeps, std::clamp<std::size_t>(layers.rows.size() / 4, 8, 32));
    const auto starts = sweeps / perStart;
    RowSorter sorter(layers);
    std::vector<std::uint32_t> best;
    std::uint64_t fewest = UINT64_MAX;
    const auto keepIfBest = [&] {
        if (const auto count = sorter.crossings(); count < fewest) {
            fewest = count;
            best = sorter.places();
        }
    };
    for (std::size_t start = 0; start < starts && fewest > 0; ++start) {
        sorter.start(start % 2 == 0, start >= 2);
        keepIfBest();
        for (std::size_t turn = 0; turn < perStart && fewest > 0; ++turn) {
            report(static_cast<double>(start * perStart + turn) / static_cast<double>(sweeps));
            sorter.sweep(start + turn);
            keepIfBest();
        }
    }
    sorter.restore(std::move(best));
    if (fewest > 0)
        sorter.swapNeighbours(false);
    return sorter.crossings();
}

} // namespace graphtune
