#include "core/capture/series.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace graphtune {

namespace {

/// A trial's samples lie together, so their end can be bisected. Those of no trial can have any number between them.
auto endOfRun(auto first, auto end, std::uint64_t width)
{
    const auto isLikeFirst = [&](const Sample& sample) {
        return sample.launch / width == first->launch / width && sample.trial == first->trial;
    };
    return first->trial == 0 ? std::find_if_not(first + 1, end, isLikeFirst)
                             : std::partition_point(first + 1, end, isLikeFirst);
}

} // namespace

Timeline timelineOf(const CapturedGraph& graph, std::size_t runs)
{
    constexpr std::ptrdiff_t mostPerRun = 200;
    // A power of two keeps the runs, and so the drawn line, steady while launches are added.
    const auto width = std::bit_ceil(graph.launches / runs + 1);
    Timeline timeline;
    for (auto first = graph.samples.begin(); first != graph.samples.end();) {
        const auto last = endOfRun(first, graph.samples.end(), width);
        std::array<std::vector<double>, 2> times;
        const auto step = (last - first) / mostPerRun + 1;
        for (std::ptrdiff_t at = 0; at < last - first; at += step)
            if (first[at].counted)
                times.at(static_cast<std::size_t>(first[at].arm)).push_back(static_cast<double>(first[at].nanoseconds));
        const auto middle = static_cast<double>(std::midpoint(first->launch, (last - 1)->launch));
        auto& [original, variant] = times;
        if (!original.empty())
            timeline.original.push_back({middle, quantile(std::move(original), 0.5)});
        if (!variant.empty())
            timeline.variants[first->trial].push_back({middle, quantile(std::move(variant), 0.5)});
        first = last;
    }
    return timeline;
}

std::vector<double> thinned(std::span<const double> values, std::size_t count)
{
    std::vector<double> kept;
    for (std::size_t at = 0; at < values.size(); at += (values.size() + count - 1) / count)
        kept.push_back(values[at]);
    return kept;
}

std::vector<double> histogram(std::span<const double> values, Interval range, std::size_t bins)
{
    std::vector<double> shares(bins);
    for (const double value : values)
        if (value >= range.low && value < range.high)
            shares[std::min(bins - 1, static_cast<std::size_t>((value - range.low) / (range.high - range.low) *
                                                               static_cast<double>(bins)))] +=
                1 / static_cast<double>(values.size());
    return shares;
}

} // namespace graphtune
