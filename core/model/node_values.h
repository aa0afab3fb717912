// A node's facts as numbers, for the code that compares nodes of any kind.
#pragma once

#include "core/model/graph.h"

namespace graphtune {

struct NamedValue {
    std::string_view name; ///< As a dump spells it, where dumps have it.
    Value value;

    bool operator==(const NamedValue&) const = default;
};

/// A copy's extent, a fill's shape, and a kernel's offset and summed shared memory.
std::vector<NamedValue> namedValuesOf(const Node& node);

std::optional<ByteCount> bytesOf(const Node& node);
bool hasRoundedSize(const Node& node);

/// What sums up a node that is not a kernel: its direction, size, count or type. Empty if nothing is known.
Value summaryOf(const Node& node, bool roundSize);

/// Sizes are compared exactly, unless one of them is only known rounded.
bool haveSameSummary(const Node& one, const Node& other);

/// Without trailing ones, so that 8 equals 8x1x1.
std::span<const std::int64_t> significant(const Value& extents);

} // namespace graphtune
