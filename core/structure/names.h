#pragma once

#include "core/model/graph.h"

namespace graphtune {

/// A node's title with what its template arguments tell: "vectorized_elementwise_kernel · add · bf16".
std::string shortName(const Node& node);

/// The distinct kernels of a graph, and its other kinds of node. A few dozen of them make up thousands of nodes.
struct NodeNames {
    struct Entry {
        std::string brief; ///< The short name, with a number where another kernel has it too.
        std::string full;
    };

    explicit NodeNames(const Graph& graph);

    const Entry& of(NodeId node) const { return entries[numbers[node]]; }

    std::vector<Entry> entries;
    std::vector<std::uint32_t> numbers; ///< By NodeId, in `entries`.
};

} // namespace graphtune
