#pragma once

#include "core/model/edits.h"

namespace graphtune {

/// One thing that the tuner can set: an attribute of some nodes, which share its value.
struct Knob {
    std::string subject; ///< "blur_rows", or "the critical path".
    EditKind kind = Attribute::Priority;
    std::vector<NodeId> nodes;
    std::vector<Value> values; ///< Valid, safe and not the program's own; the informed guesses come first.
    std::size_t guesses = 0;
};

/// A knob, at one of its values.
struct Choice {
    std::size_t knob = 0;
    std::size_t value = 0;

    auto operator<=>(const Choice&) const = default;
};
using Choices = std::vector<Choice>;

/// What can be changed without changing results, the most promising first. `nanoseconds` is by NodeId, or empty.
std::vector<Knob> knobsOf(const Graph& graph, std::span<const double> nanoseconds, bool withWindows);

Edits editsOf(const Graph& graph, std::span<const Knob> knobs, const Choices& choices);

/// "work-group 256x1 on blur_rows".
std::string describeChoice(std::span<const Knob> knobs, Choice choice);

/// The work-group sizes that are powers of two, and valid on all of the kernels.
std::vector<Value> powerOfTwoGroups(const Graph& graph, std::span<const NodeId> kernels);

} // namespace graphtune
