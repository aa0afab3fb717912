#include "core/search/replay.h"

#include <cmath>

namespace graphtune {
namespace {

/// Enough for a first interval.
constexpr std::uint64_t leastConfirmation = 44;
constexpr std::uint64_t longestConfirmation = 2000;

/// Compares the choices with the original until the verdict is in and a gain is known to a quarter of its size, or
/// `launches` are spent. The interval holds however often it is looked at, so stopping early claims nothing extra.
Estimate confirm(Replay& replay, const Choices& choices, std::uint64_t launches, std::vector<double>& ratios,
                 bool shown)
{
    const auto cost = replay.costOf(choices);
    launches = std::min(launches, longestConfirmation * cost);
    Estimate estimate;
    for (auto batch = leastConfirmation; launches >= 4; batch = std::max(leastConfirmation, ratios.size())) {
        const auto& evidence = replay.measure({choices, std::min(batch * cost, launches), false});
        if (evidence.launches == 0)
            break;
        launches -= std::min(launches, evidence.launches);
        std::ranges::copy(evidence.ratios, std::back_inserter(ratios));
        estimate = estimateOf(ratios, replay.setup.errorRate);
        if (shown) {
            replay.state.estimate = estimate;
            replay.state.confirmed = estimate.verdict == Verdict::Faster;
        }
        const bool isSharp =
            estimate.verdict == Verdict::Faster && *estimate.resolution() < std::min((*estimate.speedup - 1) / 4, 0.05);
        const bool isHopeless = estimate.interval && estimate.interval->high < 1.002;
        if (isSharp || isHopeless || (estimate.verdict == Verdict::Faster && ratios.size() > 2 * leastConfirmation))
            break;
    }
    return estimate;
}

/// Leaves each edit out in turn. Those that are not missed go, if what remains is confirmed by itself.
void prune(Replay& replay, const std::vector<double>& ratiosOfAll)
{
    auto& state = replay.state;
    const auto all = state.best;
    const auto cost = replay.costOf(state.choices());
    const auto launches = std::min(2 * ratiosOfAll.size() * cost, replay.launchesLeft() / (all.size() + 2));
    if (launches < leastConfirmation / 2 * cost)
        return;
    const double gain = std::log(*state.estimate.speedup);
    std::vector<SharedChoice> needed;
    auto kept = state.choices();
    double total = 0;
    for (const auto& [choice, unknown] : all) {
        replay.report("Leaving each edit out", 0.9);
        auto without = kept;
        std::erase(without, choice);
        const auto ratios = without.empty() ? std::vector{1.0} : replay.measure({without, launches, false}).ratios;
        const double missed = ratios.empty() ? gain : gain - std::log(quantile(ratios, 0.5));
        if (!ratios.empty() && !without.empty() &&
            missed < 1.5 * std::hypot(errorOfMedian(ratios), errorOfMedian(ratiosOfAll))) {
            kept = without;
            continue;
        }
        needed.push_back({choice, missed});
        total += missed;
    }
    for (auto& each : needed)
        *each.share /= total;
    if (needed.size() < all.size()) {
        replay.report("Confirming what remains", 0.95);
        std::vector<double> ratios;
        const auto estimate = confirm(replay, kept, replay.launchesLeft(), ratios, false);
        if (estimate.verdict != Verdict::Faster || estimate.interval->high < state.estimate.interval->low)
            return;
        state.estimate = estimate;
    }
    state.best = needed;
}

void searchToTheEnd(Replay& replay)
{
    const auto& knobs = replay.setup.knobs;
    auto& state = replay.state;
    if (knobs.empty())
        return;
    const auto reserve = std::max(leastConfirmation, replay.setup.launches * 2 / 5);
    const bool byNodes = knobs[0].kind == Attribute::WorkGroupSize && searchByNodes(replay, reserve);
    if (!byNodes)
        searchByRacing(replay, reserve);
    if (state.best.empty())
        return;
    replay.report("Confirming on fresh launches", 0.8);
    const bool needsPruning = !byNodes && state.best.size() > 1;
    std::vector<double> ratios;
    const auto left = replay.launchesLeft();
    confirm(replay, state.choices(), needsPruning ? std::max(left * 2 / 3, std::min(left, leastConfirmation)) : left,
            ratios, true);
    if (!state.confirmed)
        state.best.clear();
    else if (needsPruning)
        prune(replay, ratios);
    else if (!byNodes)
        state.best[0].share = 1;
}

} // namespace

Choices SearchState::choices() const
{
    Choices all;
    for (const auto& each : best)
        all.push_back(each.choice);
    return all;
}

std::vector<SharedChoice> SearchState::largestFirst() const
{
    auto sorted = best;
    std::ranges::stable_sort(sorted, std::greater(), &SharedChoice::share);
    return sorted;
}

SearchState searchState(const SearchSetup& setup, std::span<const Evidence> log)
{
    Replay replay(setup, log);
    try {
        searchToTheEnd(replay);
        replay.report("Done", 1);
    } catch (const Replay::Unanswered&) { // NOLINT(bugprone-empty-catch): the state says what to measure.
    }
    return std::move(replay.state);
}

} // namespace graphtune
