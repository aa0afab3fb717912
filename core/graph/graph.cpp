#include "core/graph/graph.h"

#include <algorithm>

namespace graphtune {

std::size_t kernelCount(const Graph& graph)
{
    return std::ranges::count(graph.nodes, NodeKind::Kernel, &Node::kind);
}

std::vector<NodeId> topologicalOrder(std::size_t nodeCount, std::span<const Edge> edges)
{
    std::vector<std::vector<NodeId>> successors(nodeCount);
    std::vector<std::uint32_t> waitingFor(nodeCount);
    for (const auto& edge : edges) {
        successors[edge.from].push_back(edge.to);
        ++waitingFor[edge.to];
    }
    std::vector<NodeId> order;
    for (NodeId node = 0; node < nodeCount; ++node)
        if (waitingFor[node] == 0)
            order.push_back(node);
    for (std::size_t next = 0; next < order.size(); ++next)
        for (const NodeId successor : successors[order[next]])
            if (--waitingFor[successor] == 0)
                order.push_back(successor);
    return order;
}

void requireWellFormed(const Graph& graph)
{
    const auto& nodes = graph.nodes;
    if (nodes.size() > maxGraphNodes)
        throw Error("{} has more than {} nodes.", graph.name, maxGraphNodes);
    std::vector<std::size_t> depth(nodes.size());
    for (NodeId id = 0; id < nodes.size(); ++id) {
        const auto& parent = nodes[id].parent;
        if (!parent)
            continue;
        if (*parent >= id)
            throw Error("Node {} of {} comes before the node that holds it.", id, graph.name);
        depth[id] = depth[*parent] + 1;
        if (depth[id] > maxGraphNesting)
            throw Error("{} nests child graphs more than {} deep.", graph.name, maxGraphNesting);
    }
    for (const auto& [from, to, kind] : graph.edges) {
        if (from >= nodes.size() || to >= nodes.size())
            throw Error("An edge of {} leads to a node that does not exist.", graph.name);
        if (nodes[from].parent != nodes[to].parent || nodes[from].body != nodes[to].body)
            throw Error("An edge of {} joins nodes of two different graphs.", graph.name);
    }
    if (topologicalOrder(nodes.size(), graph.edges).size() != nodes.size())
        throw Error("The dependencies of {} form a cycle, which a GPU graph cannot have.", graph.name);
}

} // namespace graphtune
