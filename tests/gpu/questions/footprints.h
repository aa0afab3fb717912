#pragma once

#include "tests/gpu/questions/shape.h"

#include <optional>
#include <set>

namespace graphtune::questions {

struct Range {
    CUdeviceptr begin = 0, end = 0;

    std::size_t size() const { return end - begin; }
    bool overlaps(const Range& other) const { return begin < other.end && other.begin < end; }
    auto operator<=>(const Range&) const = default;
};

/// A fill or a copy of contiguous device memory.
struct Transfer {
    Range to;
    CUdeviceptr from = 0; ///< Zero for a fill.
    unsigned pattern = 0;
};

std::optional<Transfer> transferOf(CUgraphNode node);

struct Access {
    Range range;
    bool writes = false;
};

/// The device memory that the nodes' arguments point to. It misses pointers that are encoded or stored in memory.
struct Footprints {
    /// A pointer stands for all of the `blocks` that hold it, or else for the memory up to the graph's next pointer.
    Footprints(const Shape& shape, const std::vector<Range>& blocks);

    std::set<Range> allocations;
    /// Empty for a node of which nothing is known. A kernel's writes are found by Replayer::findWrites.
    std::vector<std::vector<Access>> byNode;
};

} // namespace graphtune::questions
