#pragma once

#include "core/model/graph.h"

#include <numeric>

namespace graphtune {

/// A list of numbers for each key, in two flat arrays: a vector for each of 100,000 nodes costs more than their layout.
class Lists {
public:
    Lists() = default;

    /// Entry `at` puts `valueOf(at)` in the list `keyOf(at)`. Lists keep the entries' order.
    Lists(std::size_t keys, std::size_t entries, auto keyOf, auto valueOf) : m_starts(keys + 2), m_values(entries)
    {
        for (std::size_t at = 0; at < entries; ++at)
            ++m_starts[keyOf(at) + 2];
        std::partial_sum(m_starts.begin(), m_starts.end(), m_starts.begin());
        for (std::size_t at = 0; at < entries; ++at)
            m_values[m_starts[keyOf(at) + 1]++] = static_cast<std::uint32_t>(valueOf(at));
        m_starts.pop_back();
    }

    std::size_t size() const { return m_starts.size() - 1; }

    std::span<const std::uint32_t> operator[](std::size_t key) const
    {
        return {m_values.data() + m_starts[key], m_values.data() + m_starts[key + 1]};
    }

private:
    std::vector<std::uint32_t> m_starts = {0};
    std::vector<std::uint32_t> m_values;
};

/// The numbers below `entries`, listed by key.
inline Lists groupedBy(std::size_t keys, std::size_t entries, auto keyOf)
{
    return {keys, entries, keyOf, [](std::size_t at) { return at; }};
}

struct Adjacency {
    Adjacency() = default;
    Adjacency(std::size_t nodeCount, std::span<const Edge> edges);

    /// Every node after its dependencies.
    std::vector<NodeId> order() const;

    Lists before;
    Lists after;
};

} // namespace graphtune
