#include "core/explain/indexed_graph.h"

#include <algorithm>

namespace graphtune::explain {

IndexedGraph::IndexedGraph(const Graph& source)
    : graph(source), edgesInto(groupedBy(source.nodes.size(), source.edges.size(),
                                         [&](std::size_t at) { return source.edges[at].to; })),
      links(source.nodes.size(), source.edges)
{
    places.reserve(graph.nodes.size());
    for (NodeId id = 0; id < graph.nodes.size(); ++id) {
        auto& body = bodies[graph.nodes[id].parent][graph.nodes[id].body];
        places.push_back(body.size());
        body.push_back(id);
    }
}

Adjacency IndexedGraph::linksWithin(Body body) const
{
    if (body.size() == graph.nodes.size())
        return links;
    std::vector<Edge> edges;
    for (const NodeId node : body)
        for (const NodeId source : links.before[node])
            edges.push_back({places[source], places[node]});
    return {body.size(), edges};
}

std::vector<NodeId> IndexedGraph::exitsOf(Body body) const
{
    std::vector<NodeId> exits;
    std::ranges::copy_if(body, std::back_inserter(exits), [&](NodeId node) { return links.after[node].empty(); });
    return exits;
}

void forEachBody(const IndexedGraph& old, Holder oldHolder, const IndexedGraph& fresh, Holder newHolder,
                 const std::function<void(Body, Body)>& visit)
{
    std::map<std::uint32_t, std::pair<Body, Body>> pairs;
    if (const auto held = old.bodies.find(oldHolder); held != old.bodies.end())
        for (const auto& [index, body] : held->second)
            pairs[index].first = body;
    if (const auto held = fresh.bodies.find(newHolder); held != fresh.bodies.end())
        for (const auto& [index, body] : held->second)
            pairs[index].second = body;
    for (const auto& [index, pair] : pairs)
        visit(pair.first, pair.second);
}

} // namespace graphtune::explain
