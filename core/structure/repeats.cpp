// Finds the repeats in a sequence of labelled nodes, much as one finds tandem repeats in a text.
//
// A run is a part of the sequence that looks the same, in labels and in edges, when it is shifted by its period. A
// stretch is one period of it, and a repeat is a run cut to whole stretches. The search has three steps: list the runs
// of every period; take them greedily, the one that saves most boxes first, trimming those that overlap one already
// taken; and search the first stretch of each repeat again for inner ones.
#include "core/structure/repeats.h"

#include "core/model/adjacency.h"

#include <algorithm>
#include <queue>
#include <ranges>
#include <utility>

namespace graphtune {
namespace {

/// A part of the sequence that looks the same when it is shifted by `period`.
struct Run {
    std::uint32_t first = 0;
    std::uint32_t end = 0;
    std::uint32_t period = 1;

    std::uint32_t count() const { return (end - first) / period; }
    std::uint32_t saving() const { return end < first + period ? 0 : (count() - 1) * period; }
    /// A fold of fewer would hide more than it saves.
    bool isWorthFolding() const { return saving() >= 5; }
    bool operator<(const Run& other) const
    {
        return std::tuple(saving(), other.period, other.first) < std::tuple(other.saving(), period, first);
    }
};

class RepeatFinder {
public:
    RepeatFinder(std::span<const std::uint32_t> labels, std::vector<Edge> edges, Progress& progress)
        : m_labels(labels), m_progress(progress), m_crossing(labels.size() + 1)
    {
        std::ranges::sort(edges);
        const auto entry = [&](NodeId node, std::size_t at) {
            return node * kinds + static_cast<NodeId>(edges[at].kind);
        };
        m_before = {labels.size(), edges.size(), [&](std::size_t at) { return edges[at].to; },
                    [&](std::size_t at) { return entry(edges[at].from, at); }};
        m_after = {labels.size(), edges.size(), [&](std::size_t at) { return edges[at].from; },
                   [&](std::size_t at) { return entry(edges[at].to, at); }};
        for (std::size_t at = 0; at < labels.size(); ++at)
            m_crossing[at + 1] = m_crossing[at] + m_after[at].size() - m_before[at].size();
    }

    std::vector<Repeat> choose(std::uint32_t first, std::uint32_t end)
    {
        auto candidates = findRuns(first, end);
        std::map<std::uint32_t, std::uint32_t> free{{end, first}}; // By their ends.
        std::vector<Repeat> chosen;
        while (!candidates.empty()) {
            const auto run = candidates.top();
            candidates.pop();
            const auto offer = [&](std::uint32_t from, std::uint32_t to) {
                if (const Run part{from, to, run.period}; part.isWorthFolding())
                    candidates.push(part);
            };
            auto room = free.upper_bound(run.first);
            const bool overlapsChosen = room == free.end() || room->second > run.first || room->first < run.end;
            if (overlapsChosen) {
                // Its free parts compete again, each by its own saving.
                for (; room != free.end() && room->second < run.end; ++room)
                    offer(std::max(run.first, room->second), std::min(run.end, room->first));
                continue;
            }
            auto repeat = repeatOf(run);
            const auto last = repeat.first + repeat.count * repeat.length;
            if (repeat.isParallel) {
                // Branches fold together only between the same neighbours.
                if (const auto breaks = changesOfNeighbours(repeat); breaks.size() > 2) {
                    for (std::size_t at = 1; at < breaks.size(); ++at)
                        offer(breaks[at - 1], breaks[at]);
                    continue;
                }
            } else if (!isConvincing(repeat)) {
                continue;
            }
            free[repeat.first] = std::exchange(room->second, last);
            repeat.inner = choose(repeat.first, repeat.first + repeat.length);
            chosen.push_back(std::move(repeat));
        }
        std::ranges::sort(chosen, {}, &Repeat::first);
        return chosen;
    }

private:
    /// A neighbour is listed with the kind of its edge in the lowest bits.
    static constexpr std::uint32_t kinds = 4;
    static constexpr std::uint32_t beyondAll = UINT32_MAX / kinds;
    using Neighbours = std::span<const std::uint32_t>;

    static Neighbours within(Neighbours all, std::uint32_t first, std::uint32_t end)
    {
        return {std::ranges::lower_bound(all, first * kinds), std::ranges::lower_bound(all, end * kinds)};
    }

    /// Whether the node one period after `node` is like it, as far as the run can see.
    bool recurs(std::uint32_t node, const Lists& neighbours, const Run& run) const
    {
        return m_labels[node] == m_labels[node + run.period] &&
               std::ranges::equal(within(neighbours[node], run.first, run.end - run.period),
                                  within(neighbours[node + run.period], run.first + run.period, run.end), {},
                                  [&](std::uint32_t entry) { return entry + run.period * kinds; });
    }

    /// A run has to cover one of every `period` positions, so only those are tried: n log n tries in all.
    std::priority_queue<Run> findRuns(std::uint32_t first, std::uint32_t end)
    {
        std::priority_queue<Run> runs;
        std::vector<Run> covering(end - first);
        // No real graph comes near this, but nothing above rules out quadratic time.
        auto stepsLeft = 300 * std::int64_t{end - first};
        for (std::uint32_t period = 1; 2 * period <= end - first && stepsLeft > 0; ++period) {
            if (m_progress.cancelled())
                throw Cancelled();
            for (auto seed = first; seed + period <= end;) {
                // Within a run of a shorter period there are only multiples of that one to be found.
                if (const auto& known = covering[seed - first]; seed + period + known.period <= known.end) {
                    seed = known.end - period + 1;
                    continue;
                }
                Run run{seed, seed + period, period};
                while (run.end < end && recurs(run.end - period, m_before, run))
                    ++run.end;
                while (run.first > first && recurs(run.first - 1, m_after, run))
                    --run.first;
                stepsLeft -= run.end - run.first - period;
                seed = std::max(seed + period, run.end - period + 1);
                if (!run.isWorthFolding())
                    continue;
                runs.push(run);
                for (auto& known : std::span(covering).subspan(run.first - first, run.end - run.first))
                    if (run.end > known.end)
                        known = run;
            }
        }
        return runs;
    }

    /// Whole stretches, cut where the fewest edges pass.
    Repeat repeatOf(const Run& run) const
    {
        const auto starts =
            std::span(m_crossing).subspan(run.first + run.period, (run.end - run.first) % run.period + 1);
        const auto first = run.first + static_cast<std::uint32_t>(std::ranges::min_element(starts) - starts.begin());
        Repeat repeat{first, run.period, run.count(), true};
        for (auto node = first; node < first + run.period; ++node)
            repeat.isParallel &= within(m_after[node], first + run.period, first + run.count() * run.period).empty();
        return repeat;
    }

    /// The repeat's ends, and between them each place where a stretch has other outside neighbours than the last.
    std::vector<std::uint32_t> changesOfNeighbours(const Repeat& repeat) const
    {
        const auto end = repeat.first + repeat.count * repeat.length;
        std::vector breaks{repeat.first};
        for (auto node = repeat.first + repeat.length; node < end; ++node) {
            const auto earlier = node - repeat.length;
            const auto stretch = node - (node - repeat.first) % repeat.length;
            if (breaks.back() != stretch &&
                !(std::ranges::equal(within(m_before[node], 0, repeat.first),
                                     within(m_before[earlier], 0, repeat.first)) &&
                  std::ranges::equal(within(m_after[node], end, beyondAll), within(m_after[earlier], end, beyondAll))))
                breaks.push_back(stretch);
        }
        breaks.push_back(end);
        return breaks;
    }

    /// Whether most stretches have as many edges at each node as the one before.
    bool isJoinedRegularly(const Repeat& repeat) const
    {
        const auto degreesOf = [&](std::uint32_t node) {
            return std::pair(m_before[node].size(), m_after[node].size());
        };
        const auto stretch = [&](std::uint32_t turn) {
            return std::views::iota(repeat.first + turn * repeat.length, repeat.first + (turn + 1) * repeat.length);
        };
        // The first and the last can differ by being at an end.
        std::uint32_t alike = 0;
        for (std::uint32_t turn = 2; turn + 1 < repeat.count; ++turn)
            alike += std::ranges::equal(stretch(turn), stretch(turn - 1), {}, degreesOf, degreesOf) ? 1 : 0;
        return repeat.count >= 6 && 4 * alike >= 3 * (repeat.count - 3);
    }

    /// Like stretches can be chance, unless the rest of the graph joins them regularly, or only at their ends.
    bool isConvincing(const Repeat& repeat) const
    {
        if (isJoinedRegularly(repeat))
            return true;
        const auto end = repeat.first + repeat.count * repeat.length;
        // Of two stretches, nothing says that the edges between them repeat.
        constexpr std::size_t mostBetweenTwo = 3;
        if (repeat.count == 2 && m_crossing[repeat.first + repeat.length] > mostBetweenTwo)
            return false;
        for (auto node = repeat.first; node < end; ++node) {
            const auto inFirst = repeat.first + (node - repeat.first) % repeat.length;
            const auto inLast = inFirst + (repeat.count - 1) * repeat.length;
            const auto sources = within(m_before[node], 0, repeat.first);
            const auto targets = within(m_after[node], end, beyondAll);
            if ((!sources.empty() && !std::ranges::equal(sources, within(m_before[inFirst], 0, repeat.first))) ||
                (!targets.empty() && !std::ranges::equal(targets, within(m_after[inLast], end, beyondAll))))
                return false;
        }
        return true;
    }

    std::span<const std::uint32_t> m_labels;
    Progress& m_progress;
    Lists m_before;
    Lists m_after;
    std::vector<std::size_t> m_crossing; ///< The edges that pass just before each node.
};

} // namespace

std::vector<Repeat> findRepeats(std::span<const std::uint32_t> labels, std::vector<Edge> edges, Progress& progress)
{
    return RepeatFinder(labels, std::move(edges), progress).choose(0, labels.size());
}

std::size_t boxesSaved(std::span<const Repeat> repeats)
{
    std::size_t saved = 0;
    for (const auto& repeat : repeats)
        saved += (repeat.count - 1) * repeat.length + boxesSaved(repeat.inner) - (repeat.length > 1 ? 1 : 0);
    return saved;
}

} // namespace graphtune
