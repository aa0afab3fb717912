#pragma once

#include "core/model/edits.h"
#include "core/model/stored_graph.h"

namespace graphtune {

struct RecipeEdit {
    std::string kernel;        ///< A kernel's symbol, or a shell pattern for it.
    std::vector<NodeId> nodes; ///< Empty for every node that calls it.
    EditKind kind = Attribute::Priority;
    Value value;

    bool operator==(const RecipeEdit&) const = default;
};

/// The edits for one graph.
struct RecipeRule {
    Backend backend = Backend::Cuda;
    std::optional<std::uint64_t> shape; ///< Empty for any graph that has all of the kernels.
    std::optional<std::uint64_t> sizes; ///< Chooses between rules for one shape.
    std::string device;
    std::string driver;
    /// Where the edits turn node priorities on, the other kernels get this one: the launch stream's.
    std::int64_t streamPriority = 0;
    std::vector<RecipeEdit> edits;

    bool operator==(const RecipeRule&) const = default;
};

/// Edits that are made when a program instantiates its graphs.
struct Recipe {
    std::vector<RecipeRule> rules;

    /// Replaces the rule for the same graph, if there is one. Without edits, it only removes that rule.
    void set(const Graph& graph, const Edits& edits, std::int64_t streamPriority = 0);

    /// The position of the rule that fits best.
    std::optional<std::size_t> ruleFor(const Graph& graph) const;

    bool operator==(const Recipe&) const = default;
};

/// Empty if the graph lacks one of the rule's kernels. The values are not checked.
std::optional<Edits> editsFor(const RecipeRule& rule, const Graph& graph);

} // namespace graphtune
