#pragma once

#include "core/search/search.h"

#include <algorithm>

namespace graphtune {

/// Lets a search be written from start to end: each probe is answered from the log, and the first that is not there
/// ends the pass.
class Replay {
public:
    struct Unanswered {};

    Replay(const SearchSetup& givenSetup, std::span<const Evidence> log) : setup(givenSetup), m_log(log) {}

    /// Throws Unanswered.
    const Evidence& measure(Probe probe)
    {
        if (state.evidenceUsed == m_log.size() || m_log[state.evidenceUsed].probe != probe) {
            state.next = std::move(probe);
            throw Unanswered();
        }
        const auto& evidence = m_log[state.evidenceUsed++];
        state.launches += evidence.launches;
        return evidence;
    }

    std::uint64_t launchesLeft() const { return setup.launches - std::min(setup.launches, state.launches); }

    /// How many times the usual launches it takes to get a pair with these choices.
    std::uint64_t costOf(const Choices& choices) const
    {
        const auto isWindow = [&](Choice each) { return setup.knobs[each.knob].kind == Attribute::AccessWindow; };
        return std::ranges::any_of(choices, isWindow) ? windowBlockLength : 1;
    }

    void report(std::string stage, double done)
    {
        state.stage = std::move(stage);
        state.done = std::max(state.done, done);
    }

    const SearchSetup& setup;
    SearchState state;

private:
    std::span<const Evidence> m_log;
};

// Each leaves its winner in the state's `best`, and `reserve` launches unused.

/// Sets every knob at once, and reads each one's effect off its own nodes' times. Returns false if there are none.
bool searchByNodes(Replay& replay, std::uint64_t reserve);

/// Compares one value of one knob at a time with the original, and drops the losers round by round.
void searchByRacing(Replay& replay, std::uint64_t reserve);

/// The standard error of the median of these ratios' logarithms.
double errorOfMedian(std::span<const double> ratios);

} // namespace graphtune
