#include "core/capture/traced_work.h"

#include "core/model/adjacency.h"

#include <algorithm>

namespace graphtune {

NodeTimes nodeTimesOf(const WorkTraced& traced, const StoredGraph& graph)
{
    using Key = std::pair<NodeKind, std::string_view>;
    std::map<Key, std::vector<NodeId>> nodes;
    bool nested = false;
    for (NodeId id = 0; id < graph.nodeCount(); ++id)
        nested |= graph.node(id).parent.has_value();

    // The driver numbers a flat graph's nodes in our order. Otherwise only the order of starting tells them apart.
    auto work = traced.work;
    const bool numbered = !nested && std::ranges::all_of(work, &TracedWork::node);
    std::ranges::stable_sort(work, {}, numbered ? &TracedWork::node : &TracedWork::start);
    std::vector<std::vector<NodeId>> inside(graph.nodeCount() + 1);
    if (numbered)
        for (NodeId id = 0; id < graph.nodeCount(); ++id)
            inside.back().push_back(id);
    else
        for (const NodeId id : Adjacency(graph.nodeCount(), graph.edges()).order())
            inside[graph.node(id).parent.value_or(graph.nodeCount())].push_back(id);
    const std::function<void(std::size_t)> visit = [&](std::size_t holder) {
        for (const NodeId id : inside[holder]) {
            nodes[{graph.node(id).kind, graph.node(id).name}].push_back(id);
            visit(id);
        }
    };
    visit(graph.nodeCount());

    std::map<Key, std::vector<const TracedWork*>> runs;
    for (const auto& piece : work)
        if (piece.name < traced.names.size())
            runs[{piece.kind, traced.names[piece.name]}].push_back(&piece);
    NodeTimes times{traced.graph, traced.launch, {}, traced.trial};
    const auto origin = work.empty() ? 0 : std::ranges::min(work, {}, &TracedWork::start).start;
    for (const auto& [key, pieces] : runs) {
        const auto& candidates = nodes[key];
        // One node that ran several times is in a loop.
        for (std::size_t at = 0; at < pieces.size() && (candidates.size() == pieces.size() || candidates.size() == 1);
             ++at)
            times.spans.push_back({candidates[at % candidates.size()], pieces[at]->start - origin,
                                   pieces[at]->nanoseconds, pieces[at]->stream});
    }
    std::ranges::sort(times.spans, {}, &NodeSpan::start);
    return times;
}

} // namespace graphtune
