// Racing finds the few good choices among many with few launches. Each candidate alternates with the original for a
// while. Its gain is the logarithm of its median speedup, and its lead is that gain in standard errors. Each of three
// rounds drops the weaker half, and any that do not lead by enough, so the launches go to those still in doubt.

#include "core/search/replay.h"

#include <cmath>

namespace graphtune {
namespace {

constexpr std::uint64_t fewestPairs = 6;
constexpr std::uint64_t mostPairs = 150;
/// A trial's first pair may be incomplete, and its variant's first launch is a warm-up.
constexpr std::uint64_t lostLaunches = 3;
/// The standard errors by which a candidate has to lead the original, to stay after each round.
constexpr std::array leadToStay{-0.25, 0.75, 1.75};
constexpr double clearLead = 4;

struct Candidate {
    Choice choice;
    std::vector<double> ratios;
    double gain = 0;
    double lead = 0;
};

/// Each knob's first guess, then each one's second, so that a small budget is spread over the knobs.
std::vector<Candidate> candidatesOf(std::span<const Knob> knobs)
{
    std::vector<Candidate> candidates;
    for (std::size_t knob = 0; knob < knobs.size(); ++knob)
        for (std::size_t value = 0; value < knobs[knob].guesses; ++value)
            candidates.push_back({{knob, value}, {}});
    std::ranges::stable_sort(candidates, {}, [](const Candidate& each) { return each.choice.value; });
    return candidates;
}

/// A few pairs say little about the noise, so all candidates' pairs are pooled for that.
void score(std::vector<Candidate>& candidates)
{
    std::erase_if(candidates, [](const Candidate& each) { return each.ratios.empty(); });
    std::vector<double> centred;
    for (auto& candidate : candidates) {
        const double median = quantile(candidate.ratios, 0.5);
        candidate.gain = std::log(median);
        for (const double ratio : candidate.ratios)
            centred.push_back(ratio / median);
    }
    const double noise = errorOfMedian(centred) * std::sqrt(centred.size());
    for (auto& candidate : candidates)
        candidate.lead = candidate.gain * std::sqrt(candidate.ratios.size()) / noise;
    std::ranges::stable_sort(candidates, std::greater(), &Candidate::gain);
}

/// Drops those that `allowance` cannot give their fewest pairs. Returns the launches that each of the others gets, in
/// units of its cost; zero, with nothing dropped, if none is affordable.
std::uint64_t keepAffordable(const Replay& replay, std::vector<Candidate>& candidates, std::uint64_t allowance)
{
    std::uint64_t cost = 0;
    std::vector<Candidate> affordable;
    for (const auto& each : candidates) {
        if (const auto own = replay.costOf({each.choice});
            (cost + own) * (2 * fewestPairs + lostLaunches) <= allowance) {
            cost += own;
            affordable.push_back(each);
        }
    }
    if (cost == 0)
        return 0;
    candidates = std::move(affordable);
    return allowance / cost;
}

void measureEach(Replay& replay, std::vector<Candidate>& candidates, std::size_t round, std::uint64_t launches)
{
    for (std::size_t at = 0; at < candidates.size(); ++at) {
        // A clear winner needs no more launches to show that it is one.
        if (candidates[at].lead > 2 * clearLead)
            continue;
        const double part = static_cast<double>(at) / static_cast<double>(candidates.size());
        replay.report(fmt::format("Trying {}", describeChoice(replay.setup.knobs, candidates[at].choice)),
                      0.7 * (static_cast<double>(round) + part) / leadToStay.size());
        const Choices tried{candidates[at].choice};
        std::ranges::copy(replay.measure({tried, launches * replay.costOf(tried), false}).ratios,
                          std::back_inserter(candidates[at].ratios));
    }
}

/// They have to be in the order of their gains.
void dropTheWeaker(std::vector<Candidate>& candidates, std::size_t round)
{
    std::size_t place = 0;
    std::erase_if(candidates, [&, half = (candidates.size() + 1) / 2](const Candidate& each) {
        return place++ >= half ? each.lead < clearLead : each.lead < leadToStay.at(round);
    });
}

std::vector<SharedChoice> bestOfEachKnob(std::span<const Candidate> candidates)
{
    std::vector<SharedChoice> best;
    for (const auto& candidate : candidates)
        if (candidate.gain > 0 &&
            std::ranges::count(best, candidate.choice.knob, [](const auto& kept) { return kept.choice.knob; }) == 0)
            best.push_back({candidate.choice, std::nullopt});
    // Where two knobs set one node, the later wins, so the better one comes last.
    std::ranges::reverse(best);
    return best;
}

} // namespace

double errorOfMedian(std::span<const double> ratios)
{
    // For a normal distribution: its quartiles are 1.349 deviations apart, and a median varies 1.253 times a mean.
    constexpr double perQuartileRange = 1.253 / 1.349;
    constexpr double finest = 1e-6;
    if (ratios.empty())
        return HUGE_VAL;
    const std::vector values(ratios.begin(), ratios.end());
    return std::max(finest, perQuartileRange * std::log(quantile(values, 0.75) / quantile(values, 0.25))) /
           std::sqrt(values.size());
}

void searchByRacing(Replay& replay, std::uint64_t reserve)
{
    auto candidates = candidatesOf(replay.setup.knobs);
    for (std::size_t round = 0; round < leadToStay.size() && !candidates.empty(); ++round) {
        const auto spendable = replay.launchesLeft() - std::min(reserve, replay.launchesLeft());
        const auto roundsLeft = leadToStay.size() - 1 - round;
        const auto launches = keepAffordable(replay, candidates, roundsLeft == 0 ? spendable : spendable / 2);
        if (launches == 0)
            break;
        measureEach(replay, candidates, round, std::min(launches, 2 * (mostPairs >> roundsLeft) + lostLaunches));
        score(candidates);
        dropTheWeaker(candidates, round);
        replay.state.best = bestOfEachKnob(candidates);
    }
}

} // namespace graphtune
