#include "core/topology/best_gpus.h"

#include "core/base/text.h"
#include "core/topology/routes.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

namespace graphtune {
namespace {

std::optional<double> measuredSpeed(const Connection& connection)
{
    const auto withP2p = valueOf(connection.metrics, Metric::OneWay);
    return withP2p ? withP2p : valueOf(connection.metrics, Metric::OneWayNoP2p);
}

/// Round figures in GB/s that only put the kinds of link in order. They are never shown.
double assumedSpeed(const Topology& topology, GpuPair pair)
{
    const auto& connection = topology.between(pair);
    const auto& metrics = connection.metrics;
    if (valueOf(metrics, Metric::Access) == 0)
        return 1;
    if (connection.kind == LinkKind::NvLink || connection.kind == LinkKind::Xgmi)
        return valueOf(metrics, Metric::Nominal).value_or(25 * valueOf(metrics, Metric::Links).value_or(1));
    const auto route = topology.gpus[pair.from].vendor == Vendor::Nvidia ? PairRoute() : routeBetween(topology, pair);
    const bool isRelayed = route.parts.size() > 2 && !route.overPcie;
    constexpr std::array byDistance{12, 11, 9, 8, 6};
    return isRelayed ? 16 : byDistance.at(static_cast<std::size_t>(connection.distance.value_or(PciDistance::Node)));
}

using Quality = std::pair<std::int64_t, std::int64_t>; ///< The weakest pair, then the sum.

/// Branch and bound over the sets in ascending order, so the first of several equal ones wins.
class Search {
public:
    Search(const PairScores& scores, std::vector<std::size_t> candidates, std::size_t count)
        : m_scores(scores.values), m_candidates(std::move(candidates)), m_count(count)
    {
        for (const auto gpu : m_candidates) {
            auto& partners = m_bestPartners[gpu];
            for (const auto other : m_candidates) {
                if (other != gpu)
                    partners.push_back(m_scores[gpu][other]);
                if (other < gpu && areTwins(gpu, other))
                    m_earlierTwin[gpu] = other;
            }
            std::ranges::sort(partners, std::greater());
            std::partial_sum(partners.begin(), partners.end(), partners.begin());
        }
        for (const auto seed : m_candidates)
            m_floor = std::max(m_floor, growGreedily(seed));
        extend(m_candidates, {INT64_MAX, 0});
    }

    const std::vector<std::size_t>& best() const { return m_best.empty() ? m_greedy : m_best; }
    bool finished() const { return m_work <= workLimit; }

private:
    static constexpr std::size_t workLimit = 30'000'000;

    bool areTwins(std::size_t a, std::size_t b) const
    {
        return std::ranges::all_of(m_candidates, [&](auto other) {
            return other == a || other == b || m_scores[a][other] == m_scores[b][other];
        });
    }

    Quality with(Quality quality, const std::vector<std::size_t>& chosen, std::size_t gpu)
    {
        m_work += chosen.size() + 1;
        for (const auto other : chosen)
            quality = {std::min(quality.first, m_scores[gpu][other]), quality.second + m_scores[gpu][other]};
        return quality;
    }

    Quality growGreedily(std::size_t seed)
    {
        std::vector chosen{seed};
        Quality quality{INT64_MAX, 0};
        if (!m_greedy.empty() && (m_earlierTwin.contains(seed) || m_work > workLimit / 2))
            return m_floor;
        for (auto rest = m_candidates; chosen.size() < m_count;) {
            std::erase(rest, chosen.back());
            const auto next = *std::ranges::max_element(rest, {}, [&](auto gpu) { return with(quality, chosen, gpu); });
            quality = with(quality, chosen, next);
            chosen.push_back(next);
        }
        std::ranges::sort(chosen);
        if (quality > m_floor)
            m_greedy = chosen;
        return quality;
    }

    bool canWin(Quality bound) const { return m_best.empty() ? bound >= m_floor : bound > m_floor; }

    void extend(std::vector<std::size_t> rest, Quality quality)
    {
        const auto missing = m_count - m_chosen.size();
        if (missing == 0) {
            if (canWin(quality))
                std::tie(m_best, m_floor) = std::pair(m_chosen, quality);
            return;
        }
        std::erase_if(rest, [&](auto gpu) { return with(quality, m_chosen, gpu).first < m_floor.first; });
        // At best, each further GPU brings its pairs with the chosen ones, and half of its best others.
        std::vector<std::int64_t> doubledGains;
        std::ranges::transform(rest, std::back_inserter(doubledGains), [&](auto gpu) {
            return 2 * with({0, 0}, m_chosen, gpu).second + (missing > 1 ? m_bestPartners[gpu][missing - 2] : 0);
        });
        std::ranges::sort(doubledGains, std::greater());
        doubledGains.resize(missing);
        const Quality bound{quality.first, quality.second + std::reduce(doubledGains.begin(), doubledGains.end()) / 2};
        for (auto next = rest.begin();
             rest.end() - next >= static_cast<std::ptrdiff_t>(missing) && canWin(bound) && finished(); ++next) {
            // Of GPUs that are interchangeable, the lower ones are taken first.
            if (const auto twin = m_earlierTwin.find(*next);
                twin != m_earlierTwin.end() && !std::ranges::binary_search(m_chosen, twin->second))
                continue;
            const auto extended = with(quality, m_chosen, *next);
            m_chosen.push_back(*next);
            extend({next + 1, rest.end()}, extended);
            m_chosen.pop_back();
        }
    }

    const std::vector<std::vector<std::int64_t>>& m_scores;
    std::vector<std::size_t> m_candidates;
    std::size_t m_count;
    std::map<std::size_t, std::size_t> m_earlierTwin;
    std::map<std::size_t, std::vector<std::int64_t>> m_bestPartners; ///< Running sums, best first.
    std::vector<std::size_t> m_chosen;
    std::vector<std::size_t> m_greedy;
    std::vector<std::size_t> m_best;
    Quality m_floor{-1, -1};
    std::size_t m_work = 0;
};

std::string commandLineFor(const Topology& topology, const std::vector<std::size_t>& gpus)
{
    std::vector<int> numbers;
    std::set<std::optional<std::size_t>> nodes;
    for (const auto gpu : gpus) {
        numbers.push_back(topology.gpus[gpu].index.value_or(static_cast<int>(gpu)));
        nodes.insert(topology.gpus[gpu].place.numa);
    }
    auto line =
        fmt::format("{}={}",
                    topology.gpus[gpus[0]].vendor == Vendor::Amd ? "HIP_VISIBLE_DEVICES"
                                                                 : "CUDA_DEVICE_ORDER=PCI_BUS_ID CUDA_VISIBLE_DEVICES",
                    fmt::join(numbers, ","));
    std::vector<std::string> cpus;
    std::vector<int> indices;
    for (const auto& node : nodes) {
        if (node && !topology.numaNodes[*node].cpus.empty())
            cpus.push_back(topology.numaNodes[*node].cpus);
        if (node && topology.numaNodes[*node].index)
            indices.push_back(topology.numaNodes[*node].index.value_or(0));
    }
    if (cpus.size() == nodes.size())
        return fmt::format("{} taskset -c {}", line, fmt::join(cpus, ","));
    return indices.size() == nodes.size() ? fmt::format("{} numactl --cpunodebind={}", line, fmt::join(indices, ","))
                                          : line;
}

std::string reasonFor(const Topology& topology, const PairScores& scores, const std::vector<std::size_t>& gpus)
{
    std::optional<GpuPair> weakest;
    for (const auto from : gpus)
        for (const auto to : gpus)
            if (from < to && (!weakest || scores.values[from][to] < scores.values[weakest->from][weakest->to]))
                weakest = {from, to};
    if (!weakest)
        return "A single GPU uses no link, so this is the first visible one.";
    const auto& connection = topology.between(*weakest);
    auto text =
        fmt::format("Chosen by {}. The weakest pair is {}",
                    scores.measured ? "measured bandwidth" : "the kinds and widths of links, not by measurement",
                    routeBetween(topology, *weakest).text);
    if (scores.measured)
        text += ", at " + formatMetric(Metric::OneWay, measuredSpeed(connection).value_or(0));
    if (valueOf(connection.metrics, Metric::Access) == 0)
        text += ", without P2P";
    return text + (scores.values[weakest->from][weakest->to] == 0 ? ". It corrupts data." : ".");
}

} // namespace

PairScores::PairScores(const Topology& topology)
    : values(topology.gpus.size(), std::vector<std::int64_t>(topology.gpus.size()))
{
    const auto usable = usableGpus(topology);
    auto pairs = topology.pairs();
    std::erase_if(pairs, [&](GpuPair pair) {
        return !std::ranges::binary_search(usable, pair.from) || !std::ranges::binary_search(usable, pair.to);
    });
    measured = std::ranges::all_of(pairs, [&](GpuPair pair) {
        return measuredSpeed(topology.between(pair)) && measuredSpeed(topology.between(pair.reversed()));
    });
    for (const auto pair : pairs) {
        const auto speedOf = [&](GpuPair direction) {
            return measured ? measuredSpeed(topology.between(direction)).value_or(0)
                            : assumedSpeed(topology, direction);
        };
        const auto corrupts = [&](GpuPair direction) {
            return valueOf(topology.between(direction).metrics, Metric::Corrupt) == 1;
        };
        double speed = std::clamp(std::min(speedOf(pair), speedOf(pair.reversed())), 0.01, 1e6);
        // In steps of a tenth, so that noise does not outvote the distance.
        constexpr double step = 1.1;
        speed = measured ? std::pow(step, std::round(std::log(speed) / std::log(step))) : speed;
        const auto nearness = static_cast<int>(PciDistance::Sys) -
                              static_cast<int>(topology.between(pair).distance.value_or(PciDistance::Node));
        values[pair.from][pair.to] = values[pair.to][pair.from] =
            corrupts(pair) || corrupts(pair.reversed()) ? 0 : std::llround(speed * 1e6) + nearness;
    }
}

std::vector<std::size_t> usableGpus(const Topology& topology)
{
    std::map<Vendor, std::vector<std::size_t>> byVendor{{Vendor::Unknown, {}}};
    for (std::size_t gpu = 0; gpu < topology.gpus.size(); ++gpu)
        if (!topology.gpus[gpu].hidden && topology.gpus[gpu].index)
            byVendor[topology.gpus[gpu].vendor].push_back(gpu);
    return std::ranges::max_element(
               byVendor, {},
               [](const auto& entry) { return std::pair(entry.second.size(), entry.first == Vendor::Nvidia); })
        ->second;
}

GpuChoice bestGpus(const Topology& topology, std::size_t count)
{
    const auto usable = usableGpus(topology);
    if (count == 0 || count > usable.size())
        throw Error("{} cannot be chosen: the machine has {}.", counted(count, "GPU"),
                    counted(usable.size(), "visible GPU"));
    const PairScores scores(topology);
    const Search search(scores, usable, count);
    GpuChoice choice{search.best(), search.finished(), commandLineFor(topology, search.best()),
                     reasonFor(topology, scores, search.best())};
    if (!choice.proven)
        choice.reason += " The search was cut off, so a slightly better set may exist.";
    return choice;
}

} // namespace graphtune
