// Where each node can be timed, one run tries a size on every kernel at once. Each kernel has a climb: it starts from a
// few guesses, and moves on to the neighbours of its best size. The best sizes then meet in heats, each beside a fresh
// timing of the program's own, since a first time may have been luck.

#include "core/search/replay.h"

#include <bit>
#include <climits>
#include <cmath>
#include <numeric>

namespace graphtune {
namespace {

/// The first launch of a size may compile it, and only the least time counts.
constexpr std::uint64_t launchesPerTry = 3;
constexpr std::uint64_t launchesPerHeat = 2;
constexpr std::size_t usualTries = 16;
constexpr std::size_t thoroughTries = 96;
/// So many sizes are held against one timing of the program's own.
constexpr std::size_t placesPerBaseline = 6;
/// Of the graph's time, for a kernel to be tried at all; and of its own, for an edit to be kept.
constexpr double leastWeight = 0.01;
constexpr double leastGain = 0.03;

/// So many heats with so many sizes, and then the next round.
struct Round {
    std::size_t heats;
    std::size_t places;
};
constexpr std::array usualRounds{Round{3, 4}, Round{2, 2}};
/// All sizes start, since some had a lucky launch and others were tried while the machine was slow.
constexpr std::array thoroughRounds{Round{1, thoroughTries}, Round{2, 30}, Round{3, 12}, Round{6, 6}, Round{12, 3}};

std::uint64_t launchesOf(std::span<const Round> rounds)
{
    std::uint64_t launches = 0;
    for (const auto [heats, places] : rounds)
        launches += heats * (places + (places + placesPerBaseline - 1) / placesPerBaseline) * launchesPerHeat;
    return launches;
}

std::span<const Round> roundsWithin(std::uint64_t launches, bool thorough)
{
    for (std::span<const Round> rounds = thoroughRounds; thorough && rounds.size() > 1; rounds = rounds.subspan(1))
        if (launchesOf(rounds) <= launches)
            return rounds;
    return usualRounds;
}

/// A value's position, if there is one.
using Setting = std::optional<std::size_t>;

/// In doublings: of all sides, and of the whole group.
std::pair<int, int> distanceBetween(const Value& one, const Value& other)
{
    const auto doublings = [](std::int64_t side) { return std::countr_zero(static_cast<std::uint64_t>(side)); };
    int steps = 0;
    int growth = 0;
    for (std::size_t axis = 0; axis < one.size() && one.size() == other.size(); ++axis) {
        const int step = doublings(other[axis]) - doublings(one[axis]);
        steps += std::abs(step);
        growth += step;
    }
    return {steps, growth};
}

/// One side doubled or halved, or one of each.
bool areNeighbours(const Value& one, const Value& other)
{
    const auto [steps, growth] = distanceBetween(one, other);
    return steps == 1 || (steps == 2 && growth == 0);
}

struct Climb {
    std::vector<std::size_t> ranked() const
    {
        std::vector<std::size_t> values;
        for (std::size_t value = 0; value < least.size(); ++value)
            if (least[value] && std::isfinite(*least[value]))
                values.push_back(value);
        std::ranges::sort(values, {}, [&](std::size_t value) { return *least[value]; });
        return values;
    }

    /// The guesses, and then the neighbours of the best size so far. Caches make several sizes the best of their
    /// neighbours, so a thorough search goes on, by turns far from all that it has tried and beside the next best.
    Setting untried(const Knob& knob, bool thorough) const
    {
        for (std::size_t value = 0; value < knob.guesses; ++value)
            if (!least[value])
                return value;
        auto order = ranked();
        const bool staysNear = !thorough || order.size() % 2 == 0;
        std::erase_if(order, [&](std::size_t value) { return knob.values[value].empty(); });
        for (const auto good : order) {
            for (auto value = knob.values.size(); value-- > 0;)
                if (!least[value] && areNeighbours(knob.values[good], knob.values[value]))
                    return value;
            if (staysNear)
                break;
        }
        return thorough && !order.empty() ? farthestFrom(order, knob) : std::nullopt;
    }

    Setting farthestFrom(std::span<const std::size_t> tried, const Knob& knob) const
    {
        std::pair<int, Setting> farthest;
        for (std::size_t value = 0; value < knob.values.size(); ++value) {
            if (least[value])
                continue;
            int gap = INT_MAX;
            for (const auto other : tried)
                gap = std::min(gap, distanceBetween(knob.values[other], knob.values[value]).first);
            if (gap > 0)
                farthest = std::max(farthest, {gap, value});
        }
        return farthest.second;
    }

    /// Its time over the program's own, as the median of the heats. They are close in time, so drift cancels.
    double ratioOf(std::size_t value) const { return quantile(ratios.at(value), 0.5); }

    void rankFinalists()
    {
        std::vector<double> medians(least.size());
        for (const auto value : finalists)
            medians[value] = ratioOf(value);
        std::ranges::stable_sort(finalists, {}, [&](std::size_t value) { return medians[value]; });
    }

    std::size_t knob = 0;
    double own = 0;
    std::vector<std::optional<double>> least; ///< By value, once it is tried. Infinite if it is ruled out.
    std::vector<std::size_t> finalists;
    std::map<std::size_t, std::vector<double>> ratios;
};

void showBest(Replay& replay, const std::vector<Climb>& climbs)
{
    auto& best = replay.state.best;
    best.clear();
    double total = 0;
    for (const auto& climb : climbs) {
        const bool raced = !climb.ratios.empty();
        const auto order = raced ? climb.finalists : climb.ranked();
        if (order.empty())
            continue;
        const double gain = 1 - (raced ? climb.ratioOf(order[0]) : *climb.least[order[0]] / climb.own);
        if (gain < leastGain || (raced && quantile(climb.ratios.at(order[0]), 0.75) >= 1))
            continue;
        best.push_back({{climb.knob, order[0]}, gain * climb.own});
        total += gain * climb.own;
    }
    for (auto& choice : best)
        *choice.share /= total;
}

void explore(Replay& replay, std::vector<Climb>& climbs, std::uint64_t reserve)
{
    const auto mostTries = replay.setup.thorough ? thoroughTries : usualTries;
    for (std::size_t step = 0; step < mostTries && replay.launchesLeft() >= reserve + launchesPerTry; ++step) {
        Choices choices;
        for (const auto& climb : climbs)
            if (const auto value = climb.untried(replay.setup.knobs[climb.knob], replay.setup.thorough))
                choices.push_back({climb.knob, *value});
        if (choices.empty())
            return;
        replay.report("Trying sizes", 0.6 * static_cast<double>(step) / static_cast<double>(mostTries));
        const auto& times = replay.measure({choices, launchesPerTry, true}).fastest;
        for (const auto [knob, value] : choices)
            std::ranges::find(climbs, knob, &Climb::knob)->least[value] =
                times.empty() || times[knob] <= 0 ? HUGE_VAL : times[knob];
        showBest(replay, climbs);
    }
}

void runHeat(Replay& replay, std::vector<Climb>& climbs, std::size_t places)
{
    std::span<const double> own;
    for (std::size_t place = 0; place < places; ++place) {
        Choices choices;
        for (const auto& climb : climbs)
            if (place < climb.finalists.size())
                choices.push_back({climb.knob, climb.finalists[place]});
        if (choices.empty())
            break;
        if (place % placesPerBaseline == 0)
            own = replay.measure({{}, launchesPerHeat, true}).fastest;
        const auto& times = replay.measure({choices, launchesPerHeat, true}).fastest;
        for (const auto [knob, value] : choices)
            std::ranges::find(climbs, knob, &Climb::knob)
                ->ratios[value]
                .push_back(
                    own.empty() || times.empty() || own[knob] <= 0 || times[knob] <= 0 ? 1 : times[knob] / own[knob]);
    }
    for (auto& climb : climbs)
        climb.rankFinalists();
}

} // namespace

bool searchByNodes(Replay& replay, std::uint64_t reserve)
{
    if (replay.launchesLeft() < reserve + 2 * launchesPerTry)
        return false;
    replay.report("Timing the kernels", 0);
    const auto& own = replay.measure({{}, launchesPerTry, true}).fastest;
    if (own.empty())
        return false;
    const double total = std::accumulate(own.begin(), own.end(), 0.0);
    std::vector<Climb> climbs;
    for (std::size_t knob = 0; knob < own.size(); ++knob)
        if (own[knob] > total * leastWeight)
            climbs.push_back(
                {knob, own[knob], std::vector<std::optional<double>>(replay.setup.knobs[knob].values.size()), {}, {}});

    // A third of what may be spent is kept for the heats.
    explore(replay, climbs, reserve + (replay.launchesLeft() - reserve) / 3);
    for (auto& climb : climbs)
        climb.finalists = climb.ranked();
    const auto rounds = roundsWithin(replay.launchesLeft() - reserve, replay.setup.thorough);
    const auto before = replay.state.launches;
    for (const auto [heats, places] : rounds) {
        for (std::size_t heat = 0;
             heat < heats && replay.launchesLeft() >= reserve + launchesOf(std::array{Round{1, places}}); ++heat) {
            for (auto& climb : climbs)
                climb.finalists.resize(std::min(climb.finalists.size(), places));
            replay.report("Comparing the best sizes", 0.6 + 0.2 * static_cast<double>(replay.state.launches - before) /
                                                                static_cast<double>(launchesOf(rounds)));
            runHeat(replay, climbs, places);
            showBest(replay, climbs);
        }
    }
    return true;
}

} // namespace graphtune
