#pragma once

#include "core/model/graph.h"

#include <random>

namespace graphtune::test {

/// A well-formed graph with child graphs, several bodies and every kind of edge.
inline Graph randomGraph(unsigned seed, NodeId count)
{
    std::mt19937 random(seed);
    Graph graph;
    graph.name = "random";
    std::vector<NodeId> holders;
    for (NodeId id = 0; id < count; ++id) {
        Node node;
        node.kind = random() % 10 == 0 ? NodeKind::Conditional : NodeKind::Kernel;
        node.name = "kernel" + std::to_string(random() % 5);
        if (!holders.empty() && random() % 3 == 0) {
            node.parent = holders[random() % holders.size()];
            node.body = random() % 2;
        }
        if (node.kind == NodeKind::Conditional)
            holders.push_back(id);
        if (random() % 2 == 0)
            node.kernel.registers = random() % 3;
        node.kernel.grid = {4, 2, 1};
        node.attributes[Attribute::Carveout] = random() % 2 == 0 ? Value() : Value{50};
        for (NodeId back = 1; back <= std::min<NodeId>(id, 5); ++back) {
            const auto& earlier = graph.nodes[id - back];
            if (earlier.parent == node.parent && earlier.body == node.body &&
                random() % (back * back + 1) <= 1 - seed % 2)
                graph.edges.push_back({id - back, id, static_cast<EdgeKind>(random() % 3)});
        }
        graph.nodes.push_back(node);
    }
    return graph;
}

} // namespace graphtune::test
