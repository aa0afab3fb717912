#pragma once

#include "core/base/progress.h"
#include "core/model/adjacency.h"
#include "core/structure/names.h"

#include <memory>

namespace graphtune {

/// A position in Structure::groups.
using GroupId = std::uint32_t;

enum class GroupKind {
    Series,   ///< Repeats that follow each other.
    Parallel, ///< Repeats side by side.
    Holder,   ///< A child-graph or conditional node, and then what it holds.
};

/// `count` stretches of Structure::order, whose nodes correspond by their place in the stretch.
struct NodeGroup {
    GroupKind kind = GroupKind::Series;
    std::uint32_t first = 0;
    std::uint32_t length = 0;
    std::uint32_t count = 1;
    std::optional<GroupId> parent = {};

    std::uint32_t end() const { return first + length * count; }
    bool operator==(const NodeGroup&) const = default;
};

enum class Repeats { Fold, Ignore };

/// What can be worked out from a graph once, whatever is then shown of it.
struct Structure {
    Structure(std::shared_ptr<const Graph> source, Repeats repeats, Progress& progress);

    /// The node and those that do its job in the other repeats of every fold around it, in ascending order.
    std::vector<NodeId> everyRepeatOf(std::span<const NodeId> nodes) const;

    std::shared_ptr<const Graph> graph;
    NodeNames names;
    Adjacency edges;
    std::vector<NodeId> order;           ///< Each node after its dependencies, and a holder's bodies right after it.
    std::vector<std::uint32_t> position; ///< By NodeId, in `order`.
    std::vector<NodeGroup> groups; ///< By where they start, outer before inner. Each repeat has its own inner ones.
    std::vector<std::optional<GroupId>> innermost; ///< By position.
};

/// Like Structure::order, and as near to the nodes' own order as that allows.
std::vector<NodeId> captureOrder(const Graph& graph);

/// "Block of 15 nodes", or the name of the one node that repeats or holds.
std::string groupTitle(const Structure& structure, const NodeGroup& group);

} // namespace graphtune
