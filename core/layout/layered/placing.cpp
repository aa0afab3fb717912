#include "core/layout/layered/layered.h"

#include <algorithm>
#include <ranges>

namespace graphtune {
namespace {

/// Vertices that follow each other without a fork or join form columns, which move as one.
class ColumnPlacer {
public:
    explicit ColumnPlacer(const Layers& layers) : m_layers(layers), m_columnOf(layers.vertexCount())
    {
        formColumns();
        std::vector<Edge> beside;
        for (const auto& row : layers.rows) {
            for (std::size_t at = 1; at < row.size(); ++at) {
                beside.push_back({m_columnOf[row[at - 1]], m_columnOf[row[at]]});
                const bool isLane = !layers.isNode(row[at - 1]) && !layers.isNode(row[at]);
                m_gaps.push_back(
                    {beside.back().from, beside.back().to,
                     (layers.width[row[at - 1]] + layers.width[row[at]]) / 2 + (isLane ? nodeGap / 2 : nodeGap)});
            }
        }
        std::vector<std::uint32_t> turn(m_x.size());
        for (std::uint32_t next = 0; const NodeId column : Adjacency(m_x.size(), beside).order())
            turn[column] = next++;
        std::ranges::sort(m_gaps, {},
                          [&](const Gap& gap) { return std::tuple(turn[gap.left], gap.right, -gap.least); });
        const auto repeats =
            std::ranges::unique(m_gaps, {}, [](const Gap& gap) { return std::pair(gap.left, gap.right); });
        m_gaps.erase(repeats.begin(), repeats.end());

        std::vector<Edge> pulls;
        for (const auto& link : layers.links)
            if (const auto from = m_columnOf[link.from], to = m_columnOf[link.to]; from != to)
                pulls.insert(pulls.end(), {{from, to}, {to, from}});
        m_pulls = Adjacency(m_x.size(), pulls).after;
    }

    std::vector<double> run()
    {
        makeRoom();
        const int rounds = m_gaps.empty() ? 0 : m_x.size() > 20'000 ? 8 : 24;
        for (int round = 0; round < rounds; ++round) {
            for (NodeId turn = 0; turn < m_x.size(); ++turn) {
                const NodeId column = round % 2 == 0 ? turn : m_x.size() - 1 - turn;
                if (!m_pulls[column].empty())
                    m_x[column] = (m_x[column] + 3 * meanOfNeighbours(column)) / 4;
            }
            makeRoom();
        }
        straighten();
        std::vector<double> centres;
        centres.reserve(m_columnOf.size());
        for (const NodeId column : m_columnOf)
            centres.push_back(m_x[column]);
        return centres;
    }

private:
    struct Gap {
        NodeId left = 0;
        NodeId right = 0;
        double least = 0;
    };

    /// Columns must not cross, so between two rows only the longest set of links that keep their order is used.
    void formColumns()
    {
        // Columns that overlap in a staircase push each other sideways, for as far as they are unbroken.
        const std::size_t longest = m_layers.rows.size() > 64 ? 24 : 64;
        const auto& [above, below] = m_layers.neighbours;
        std::vector<std::uint32_t> place(m_columnOf.size());
        for (std::size_t rank = 0; rank < m_layers.rows.size(); ++rank) {
            const auto& row = m_layers.rows[rank];
            const auto placeAbove = [&](std::size_t at) { return place[above[row[at]][0]]; };
            std::vector<std::size_t> ends;
            std::vector<std::size_t> previous(row.size());
            for (std::size_t at = 0; at < row.size(); ++at) {
                place[row[at]] = at;
                if (rank % longest == 0 || above[row[at]].size() != 1 || below[above[row[at]][0]].size() != 1)
                    continue;
                const auto longer = std::ranges::lower_bound(ends, placeAbove(at), {}, placeAbove);
                previous[at] = longer == ends.begin() ? row.size() : longer[-1];
                (longer == ends.end() ? ends.emplace_back() : *longer) = at;
            }
            auto joined = ends.empty() ? row.size() : ends.back();
            for (auto at = row.size(); at-- > 0;) {
                m_columnOf[row[at]] = at == joined ? m_columnOf[above[row[at]][0]] : m_x.size();
                if (at == joined)
                    joined = previous[at];
                else
                    m_x.push_back(0);
            }
        }
    }

    double meanOfNeighbours(NodeId column) const
    {
        double sum = 0;
        for (const NodeId other : m_pulls[column])
            sum += m_x[other];
        return sum / static_cast<double>(m_pulls[column].size());
    }

    /// Pushing only right keeps every gap, and so does pushing only left. So does the mean of the two.
    void makeRoom()
    {
        auto pushedLeft = m_x;
        for (const auto& gap : m_gaps)
            m_x[gap.right] = std::max(m_x[gap.right], m_x[gap.left] + gap.least);
        for (const auto& gap : m_gaps | std::views::reverse)
            pushedLeft[gap.left] = std::min(pushedLeft[gap.left], pushedLeft[gap.right] - gap.least);
        for (NodeId column = 0; column < m_x.size(); ++column)
            m_x[column] = (m_x[column] + pushedLeft[column]) / 2;
    }

    /// Moves each column in line with its nearest neighbour, where that is close and there is room.
    void straighten()
    {
        constexpr double close = 60;
        const auto onLeft = groupedBy(m_x.size(), m_gaps.size(), [&](std::size_t at) { return m_gaps[at].right; });
        const auto onRight = groupedBy(m_x.size(), m_gaps.size(), [&](std::size_t at) { return m_gaps[at].left; });
        for (NodeId column = 0; column < m_x.size(); ++column) {
            double least = m_x[column] - close;
            double most = m_x[column] + close;
            for (const auto at : onLeft[column])
                least = std::max(least, m_x[m_gaps[at].left] + m_gaps[at].least);
            for (const auto at : onRight[column])
                most = std::min(most, m_x[m_gaps[at].right] - m_gaps[at].least);
            std::optional<double> best;
            for (const NodeId other : m_pulls[column])
                if (const double x = m_x[other]; other < column && x >= least && x <= most &&
                                                 (!best || std::abs(x - m_x[column]) < std::abs(*best - m_x[column])))
                    best = x;
            m_x[column] = best.value_or(m_x[column]);
        }
    }

    const Layers& m_layers;
    std::vector<NodeId> m_columnOf; ///< By vertex.
    std::vector<double> m_x;        ///< By column.
    std::vector<Gap> m_gaps;        ///< From left to right.
    Lists m_pulls;
};

} // namespace

std::vector<double> placeRows(const Layers& layers)
{
    return ColumnPlacer(layers).run();
}

} // namespace graphtune
