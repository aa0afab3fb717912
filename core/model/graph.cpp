#include "core/model/graph.h"

#include "core/model/adjacency.h"

#include <algorithm>

namespace graphtune {

bool showsInTraces(const Node& node)
{
    return node.kind == NodeKind::Kernel || node.kind == NodeKind::Memcpy || node.kind == NodeKind::Memset;
}

std::size_t kernelCount(const Graph& graph)
{
    return std::ranges::count(graph.nodes, NodeKind::Kernel, &Node::kind);
}

void requireWellFormed(const Graph& graph)
{
    requireWellFormed(graph.name, graph.nodes.size(), graph.edges,
                      [&](NodeId id) -> const Node& { return graph.nodes[id]; });
}

void requireWellFormed(const std::string& name, std::size_t nodeCount, std::span<const Edge> edges,
                       const std::function<const Node&(NodeId)>& nodeAt)
{
    if (nodeCount > maxGraphNodes)
        throw Error("{} has more than {} nodes.", name, maxGraphNodes);
    std::vector<std::size_t> depth(nodeCount);
    for (NodeId id = 0; id < nodeCount; ++id) {
        const auto& parent = nodeAt(id).parent;
        if (!parent)
            continue;
        if (*parent >= id)
            throw Error("Node {} of {} comes before the node that holds it.", id, name);
        depth[id] = depth[*parent] + 1;
        if (depth[id] > maxGraphNesting)
            throw Error("{} nests child graphs more than {} deep.", name, maxGraphNesting);
    }
    for (const auto& [from, to, kind] : edges) {
        if (from >= nodeCount || to >= nodeCount)
            throw Error("An edge of {} leads to a node that does not exist.", name);
        if (nodeAt(from).parent != nodeAt(to).parent || nodeAt(from).body != nodeAt(to).body)
            throw Error("An edge of {} joins nodes of two different graphs.", name);
    }
    if (Adjacency(nodeCount, edges).order().size() != nodeCount)
        throw Error("The dependencies of {} form a cycle, which a GPU graph cannot have.", name);
}

} // namespace graphtune
