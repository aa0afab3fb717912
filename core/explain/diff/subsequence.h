#pragma once

#include "core/explain/diff/node_facts.h"

namespace graphtune::explain {

/// The places of a common subsequence. It is a longest one unless the lists differ in hundreds of places in a row.
std::vector<std::pair<std::size_t, std::size_t>> commonSubsequence(std::span<const Digest> one,
                                                                   std::span<const Digest> other);

/// Which of the numbers are in a longest increasing subsequence.
std::vector<bool> inIncreasingRun(std::span<const NodeId> numbers);

} // namespace graphtune::explain
