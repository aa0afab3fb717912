// A knob is one thing that can be set on some nodes, and a choice is one of its values. A probe asks for some launches
// with some choices, and its answer is evidence. The search explores (by nodes, or by racing), confirms its winner on
// fresh launches, and then leaves out what the winner does not need.
//
// The search is a function of the evidence so far, and has no other state. So it can stop anywhere and go on in another
// run of the program, and a test can give it evidence that it has made up.
#pragma once

#include "core/search/knobs.h"
#include "core/stats/comparison.h"

namespace graphtune {

/// Some launches with some knobs set.
struct Probe {
    Choices choices;
    std::uint64_t launches = 0;
    bool traced = false; ///< All of them take the edits, and are timed node by node. Otherwise they alternate.

    bool operator==(const Probe&) const = default;
};

struct Evidence {
    Probe probe;
    std::uint64_t launches = 0;  ///< Zero if the edits were refused.
    std::vector<double> ratios;  ///< The original's time over the variant's, by pair.
    std::vector<double> fastest; ///< If traced: each knob's nodes' least time, by knob.
};

struct SearchSetup {
    std::vector<Knob> knobs;
    std::uint64_t launches = 0; ///< At most.
    double errorRate = usualErrorRate;
    bool thorough = false; ///< The launches are there to be used, whatever compiling and slow tries cost.
};

struct SharedChoice {
    Choice choice;
    std::optional<double> share; ///< Of the time that all of them save, once that is known.
};

struct SearchState {
    std::optional<Probe> next; ///< Empty once the search is over.
    std::string stage;
    double done = 0;
    std::uint64_t launches = 0;
    /// So far. Until `confirmed` it is only the best of many noisy tries.
    std::vector<SharedChoice> best;
    bool confirmed = false;
    Estimate estimate; ///< Of `best`, from launches that played no part in choosing it.
    /// Of the log's first entries. Any others are of a search that went another way.
    std::size_t evidenceUsed = 0;

    Choices choices() const;
    std::vector<SharedChoice> largestFirst() const;
};

SearchState searchState(const SearchSetup& setup, std::span<const Evidence> log);

} // namespace graphtune
