#pragma once

#include "core/formats/open_file.h"
#include "core/topology/best_gpus.h"

#include <bit>
#include <functional>

namespace graphtune::test {

inline Topology topologyOf(std::initializer_list<std::string> texts)
{
    Topology topology;
    for (const auto& text : texts)
        addTopologyText(topology, text);
    return topology;
}

/// A synthetic `nvidia-smi topo -m`, with the GPUs spread evenly over two NUMA nodes.
inline std::string smiMatrix(std::size_t count, const std::function<std::string(std::size_t, std::size_t)>& cell)
{
    std::string text;
    for (std::size_t gpu = 0; gpu < count; ++gpu)
        text += fmt::format("\tGPU{}", gpu);
    text += "\tCPU Affinity\tNUMA Affinity\n";
    for (std::size_t from = 0; from < count; ++from) {
        text += fmt::format("GPU{}", from);
        for (std::size_t to = 0; to < count; ++to)
            text += "\t" + (from == to ? " X " : cell(std::min(from, to), std::max(from, to)));
        text += from < count / 2 ? "\t0-7\t0\n" : "\t8-15\t1\n";
    }
    return text;
}

/// Tries every set.
inline std::vector<std::size_t> bruteForceBest(const Topology& topology, std::size_t count)
{
    const PairScores scores(topology);
    const auto usable = usableGpus(topology);
    std::optional<std::tuple<std::int64_t, std::int64_t, std::vector<std::size_t>>> best;
    for (std::size_t mask = 0; mask < std::size_t{1} << usable.size(); ++mask) {
        if (std::popcount(mask) != static_cast<int>(count))
            continue;
        std::vector<std::size_t> gpus;
        std::int64_t weakest = INT64_MAX;
        std::int64_t sum = 0;
        for (std::size_t bit = 0; bit < usable.size(); ++bit) {
            if ((mask >> bit & 1) == 0)
                continue;
            for (const auto other : gpus) {
                weakest = std::min(weakest, scores.values[usable[bit]][other]);
                sum += scores.values[usable[bit]][other];
            }
            gpus.push_back(usable[bit]);
        }
        if (const std::tuple candidate(-weakest, -sum, gpus); !best || candidate < *best)
            best = candidate;
    }
    return std::get<2>(best.value());
}

} // namespace graphtune::test
