#pragma once

#include "core/capture/capture.h"

namespace graphtune {

struct TimePoint {
    double launch = 0;
    double nanoseconds = 0;
};

/// Launch times for a chart: medians over runs of neighbouring launches, so that their number stays small.
struct Timeline {
    std::vector<TimePoint> original;
    std::map<TrialId, std::vector<TimePoint>> variants;
};

Timeline timelineOf(const CapturedGraph& graph, std::size_t runs);

/// At most `count` of the values, evenly spaced.
std::vector<double> thinned(std::span<const double> values, std::size_t count);

/// The share of the values in each of `bins` equal parts of `range`. Values outside it are in none.
std::vector<double> histogram(std::span<const double> values, Interval range, std::size_t bins);

} // namespace graphtune
