#pragma once

#include "core/model/graph.h"

#include <cmath>
#include <functional>
#include <random>
#include <set>

namespace graphtune::test {

/// Synthetic graphs that strain a viewer in different ways.
inline constexpr std::array shapeNames{"chain",     "blocks", "streams", "fan",  "tree",
                                       "wavefront", "tangle", "comb",    "forks"};

inline Graph kernelsNamed(NodeId count, const std::function<std::string(NodeId)>& nameOf)
{
    Graph graph;
    graph.name = "synthetic";
    graph.nodes.resize(count);
    for (NodeId id = 0; id < count; ++id) {
        graph.nodes[id].kind = NodeKind::Kernel;
        graph.nodes[id].name = nameOf(id);
    }
    return graph;
}

/// What each node of a shape waits for, as distances back from it.
inline std::set<NodeId> stepsBack(std::string_view shape, NodeId node, NodeId count, std::mt19937& random)
{
    const auto side = static_cast<NodeId>(std::sqrt(count));
    const auto upTo = [&](NodeId most) { return 1 + static_cast<NodeId>(random() % most); };
    if (shape == "blocks") // A block of 14 with one three-way fork.
        return node % 14 == 4 ? std::set<NodeId>{1, 2, 3}
                              : std::set<NodeId>{node % 14 == 2 || node % 14 == 3 ? node % 14 : 1};
    if (shape == "streams") // Four that wait for each other at random, and never all join.
        return {4, random() % 10 < 3 ? upTo(40) : 4};
    if (shape == "tree") // A reduction, with the leaves first.
        return {count - node + 1, count - node};
    if (shape == "wavefront") // A square, in which each waits for those above and to the left.
        return {side, node % side == 0 ? side : 1};
    if (shape == "tangle") // Each waits for two of the last forty.
        return {upTo(40), upTo(40)};
    if (shape == "comb") // A chain, whose first node every fourth one waits for too.
        return {1, node % 4 == 0 ? node : 1};
    if (shape == "forks") // Thousands of small tangles, all different, between nodes that every path crosses.
        return node % 12 == 0 ? std::set<NodeId>{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}
                              : std::set{upTo(node % 12), upTo(node % 12)};
    if (shape == "fan" && node + 1 == count) {
        std::set<NodeId> all;
        for (NodeId step = 1; step < node; ++step)
            all.insert(all.end(), step);
        return all;
    }
    return {shape == "fan" ? node : 1};
}

inline Graph shapedGraph(std::string_view shape, NodeId count, unsigned seed = 1)
{
    auto graph = kernelsNamed(count, [](NodeId id) { return fmt::format("stage{}", id % 14); });
    std::mt19937 random(seed);
    for (NodeId node = 1; node < count; ++node)
        for (const NodeId step : stepsBack(shape, node, count, random))
            if (step <= node)
                graph.edges.push_back({node - step, node});
    return graph;
}

/// In the verbose form, with made-up values. The graph must hold only kernels.
inline std::string dumpOf(const Graph& graph)
{
    std::string text = "digraph dot {\nsubgraph cluster_1 {\nlabel=\"graph_1\" graph[style=\"dashed\"];\n";
    for (NodeId id = 0; id < graph.nodes.size(); ++id)
        text += fmt::format(R"("graph_1_node_{0}"[style="bold" shape="record" label="{{KERNEL
| {{ID | {0} (topoId: {0}) | _Z{1}{2}PKfPf\<\<\<64,256,0\>\>\>}}
| {{{{node handle | func handle}} | {{0x{0:016X} | 0x{1:016X}}}}}
| {{accessPolicyWindow | {{base_ptr | num_bytes | hitRatio | hitProp | missProp}} | {{0x{3:016X} | 0 | 0.000000 | N | N}}}}
| {{cooperative | 0}}
| {{priority | 0}}
}}"];
)",
                            id, graph.nodes[id].name.size(), graph.nodes[id].name, 0);
    for (const auto& edge : graph.edges)
        text += fmt::format("\"graph_1_node_{}\" -> \"graph_1_node_{}\";\n", edge.from, edge.to);
    return text + "}\n}\n";
}

} // namespace graphtune::test
