#include "core/model/adjacency.h"

namespace graphtune {

Adjacency::Adjacency(std::size_t nodeCount, std::span<const Edge> edges)
{
    const auto from = [&](std::size_t at) { return edges[at].from; };
    const auto to = [&](std::size_t at) { return edges[at].to; };
    before = {nodeCount, edges.size(), to, from};
    after = {nodeCount, edges.size(), from, to};
}

std::vector<NodeId> Adjacency::order() const
{
    std::vector<NodeId> nodes;
    nodes.reserve(before.size());
    std::vector<std::uint32_t> waitingFor(before.size());
    for (NodeId node = 0; node < before.size(); ++node) {
        waitingFor[node] = before[node].size();
        if (waitingFor[node] == 0)
            nodes.push_back(node);
    }
    for (std::size_t next = 0; next < nodes.size(); ++next)
        for (const NodeId successor : after[nodes[next]])
            if (--waitingFor[successor] == 0)
                nodes.push_back(successor);
    return nodes;
}

} // namespace graphtune
