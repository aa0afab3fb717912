#include "core/explain/diff/subsequence.h"

#include <algorithm>

namespace graphtune::explain {
namespace {

using Places = std::vector<std::pair<std::size_t, std::size_t>>;

/// The work is the lists' length times this, at most.
constexpr std::ptrdiff_t mostEditsAtOnce = 256;

/// Myers's search from the start of both lists, until their ends or the limit on edits. Adds the matches of the path
/// that got furthest, and returns where that ends.
std::pair<std::size_t, std::size_t> advance(std::span<const Digest> one, std::span<const Digest> other, Places& matches)
{
    const auto width = std::ssize(one);
    const auto height = std::ssize(other);
    constexpr std::ptrdiff_t unreached = -1;
    // reach[edits][down] is how far into `one` a path gets that skips `down` of `other` and the rest of `one`.
    std::vector<std::vector<std::ptrdiff_t>> reach;
    const auto entry = [&](std::ptrdiff_t edits, std::ptrdiff_t down) -> std::pair<std::ptrdiff_t, std::ptrdiff_t> {
        if (edits == 0)
            return {0, 0};
        const auto& last = reach[edits - 1];
        const auto across = down < edits && last[down] != unreached && last[down] < width ? last[down] + 1 : unreached;
        const auto below = down > 0 && last[down - 1] - (edits - 2 * down) <= height ? last[down - 1] : unreached;
        return across > below ? std::pair(across, down) : std::pair(below, down - 1);
    };
    std::ptrdiff_t best = 0;
    std::ptrdiff_t furthest = 0;
    std::ptrdiff_t edits = -1;
    while (furthest < width + height && edits < mostEditsAtOnce) {
        reach.emplace_back(++edits + 1, unreached);
        furthest = -1;
        for (std::ptrdiff_t down = 0; down <= edits; ++down) {
            auto x = entry(edits, down).first;
            if (x == unreached)
                continue;
            const auto diagonal = edits - 2 * down;
            while (x < width && x - diagonal < height && one[x] == other[x - diagonal])
                ++x;
            reach[edits][down] = x;
            if (2 * x - diagonal > furthest) {
                furthest = 2 * x - diagonal;
                best = down;
            }
        }
    }
    const auto end = reach[edits][best];
    for (; edits >= 0; --edits) {
        const auto [start, from] = entry(edits, best);
        for (auto x = start; x < reach[edits][best]; ++x)
            matches.emplace_back(x, x - (edits - 2 * best));
        best = from;
    }
    return {end, furthest - end};
}

struct Shared {
    /// Leaves out what the other list lacks, which can never match.
    Shared(std::span<const Digest> list, std::span<const Digest> other)
    {
        std::vector<Digest> sorted(other.begin(), other.end());
        std::ranges::sort(sorted);
        sorted.erase(std::ranges::unique(sorted).begin(), sorted.end());
        for (std::size_t at = 0; at < list.size(); ++at) {
            if (std::ranges::binary_search(sorted, list[at])) {
                values.push_back(list[at]);
                places.push_back(at);
            }
        }
    }

    std::vector<Digest> values;
    std::vector<std::size_t> places;
};

} // namespace

Places commonSubsequence(std::span<const Digest> one, std::span<const Digest> other)
{
    const Shared left(one, other);
    const Shared right(other, one);
    std::span<const Digest> leftValues = left.values;
    std::span<const Digest> rightValues = right.values;
    Places found;
    const auto add = [&](std::size_t x, std::size_t y) { found.emplace_back(left.places[x], right.places[y]); };
    // With the common end set aside, one long insertion costs no search.
    while (!leftValues.empty() && !rightValues.empty() && leftValues.back() == rightValues.back()) {
        leftValues = leftValues.first(leftValues.size() - 1);
        rightValues = rightValues.first(rightValues.size() - 1);
        add(leftValues.size(), rightValues.size());
    }
    for (std::size_t x = 0, y = 0; x < leftValues.size() && y < rightValues.size();) {
        Places matches;
        const auto [across, down] = advance(leftValues.subspan(x), rightValues.subspan(y), matches);
        for (const auto& [dx, dy] : matches)
            add(x + dx, y + dy);
        x += across;
        y += down;
    }
    return found;
}

std::vector<bool> inIncreasingRun(std::span<const NodeId> numbers)
{
    std::vector<std::size_t> ends;
    std::vector<std::size_t> lengthBefore(numbers.size());
    for (std::size_t at = 0; at < numbers.size(); ++at) {
        const auto slot = std::ranges::lower_bound(ends, std::size_t{numbers[at]});
        lengthBefore[at] = slot - ends.begin();
        (slot == ends.end() ? ends.emplace_back() : *slot) = numbers[at];
    }
    std::vector<bool> kept(numbers.size());
    for (auto at = numbers.size(), wanted = ends.size(); at-- > 0 && wanted > 0;) {
        kept[at] = lengthBefore[at] == wanted - 1;
        wanted -= kept[at] ? 1 : 0;
    }
    return kept;
}

} // namespace graphtune::explain
