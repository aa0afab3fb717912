#include "tests/gpu/questions/shape.h"

#include <algorithm>
#include <map>

namespace graphtune::questions {

Shape::Shape(CUgraph source) : graph(source)
{
    std::size_t count = 0;
    CU_MUST(cuGraphGetEdges, graph, nullptr, nullptr, nullptr, &count);
    std::vector<CUgraphNode> from(count), to(count);
    std::vector<CUgraphEdgeData> data(count);
    if (count > 0)
        CU_MUST(cuGraphGetEdges, graph, from.data(), to.data(), data.data(), &count);
    std::map<CUgraphNode, std::vector<std::size_t>> incoming;
    for (std::size_t edge = 0; edge < count; ++edge)
        incoming[to[edge]].push_back(edge);

    std::map<CUgraphNode, std::size_t> numbers;
    const std::function<void(CUgraphNode)> place = [&](CUgraphNode node) {
        if (numbers.contains(node))
            return;
        for (const auto edge : incoming[node])
            place(from[edge]);
        for (const auto edge : incoming[node])
            edges.push_back({numbers.at(from[edge]), nodes.size(), data[edge]});
        numbers[node] = nodes.size();
        nodes.push_back(node);
    };
    std::ranges::for_each(nodesOf(graph), place);
}

Shape Shape::clone() const
{
    Shape copy = *this;
    CU_MUST(cuGraphClone, &copy.graph, graph);
    for (auto& node : copy.nodes)
        CU_MUST(cuGraphNodeFindInClone, &node, node, copy.graph);
    return copy;
}

void Shape::connect(CUgraphNode from, CUgraphNode to, const CUgraphEdgeData& data) const
{
    CU_MUST(cuGraphAddDependencies, graph, &from, &to, &data, 1);
}

void Shape::append(CUgraphNode node, const CUgraphEdgeData& data)
{
    if (lastAppended)
        connect(lastAppended, node, data);
    lastAppended = node;
}

void Shape::disconnect(const Edge& edge) const
{
    CU_MUST(cuGraphRemoveDependencies, graph, &nodes[edge.from], &nodes[edge.to], &edge.data, 1);
}

} // namespace graphtune::questions
