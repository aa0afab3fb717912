#include "core/agent/exec/branch_order.h"

#include "core/model/adjacency.h"

#include <algorithm>

namespace graphtune {
namespace {

std::vector<NodeHandle> handlesOf(const Skeleton& skeleton, std::span<const NodeId> ids)
{
    std::vector<NodeHandle> handles;
    for (const NodeId id : ids)
        handles.push_back(skeleton.nodes[id].handle);
    return handles;
}

// HIP hands out queues as it walks a fork's edges, and the only way to order those is to add them again.
void addEdgesAgain(const Runtime& runtime, const Skeleton& skeleton, NodeId fork, std::span<const NodeId> captured,
                   std::span<const NodeId> wanted, Restorer* restorer)
{
    const auto before = handlesOf(skeleton, captured);
    const std::vector from(before.size(), skeleton.nodes[fork].handle);
    auto* graph = skeleton.nodes[fork].owner;
    runtime.check(runtime.removeEdges(graph, from.data(), before.data(), from.size()), "reorder the branches");
    const auto status = runtime.addEdges(graph, from.data(), handlesOf(skeleton, wanted).data(), from.size());
    const auto restore = [&runtime, graph, from, before, added = status == exec_api::success] {
        if (!added || runtime.removeEdges(graph, from.data(), before.data(), from.size()) == exec_api::success)
            if (runtime.addEdges(graph, from.data(), before.data(), from.size()) != exec_api::success)
                for (std::size_t at = 0; at < from.size(); ++at)
                    runtime.addEdges(graph, &from[at], &before[at], 1);
    };
    if (restorer)
        restorer->add(restore);
    runtime.check(status, "reorder the branches");
}

// CUDA ignores the order of edges, and starts the branch whose first node is the oldest.
void createAgain(const Runtime& runtime, Skeleton& skeleton, const Adjacency& links, NodeId head)
{
    auto& node = skeleton.nodes[head];
    if (node.kind != NodeKind::Kernel)
        throw Error("The branch from node {} would have to come later, and only one that starts with a kernel can.",
                    head);
    node.handle = runtime.recreate(node.owner, node.handle);
    auto from = handlesOf(skeleton, links.before[head]);
    std::vector to(from.size(), node.handle);
    std::ranges::copy(handlesOf(skeleton, links.after[head]), std::back_inserter(to));
    from.resize(to.size(), node.handle);
    runtime.check(runtime.addEdges(node.owner, from.data(), to.data(), to.size()), "reorder the branches");
}

} // namespace

void orderBranches(const Runtime& runtime, Skeleton& skeleton, const Edits& edits, Restorer* restorer)
{
    const auto orderOf = [&](NodeId head) {
        const auto edit = edits.find({head, BranchOrder()});
        return edit == edits.end() ? 0 : edit->second.at(0);
    };
    std::set<NodeId> onSpecialEdges;
    for (const auto& edge : skeleton.edges)
        if (edge.kind != EdgeKind::Full)
            onSpecialEdges.insert({edge.from, edge.to});
    const Adjacency links(skeleton.nodes.size(), skeleton.edges);
    for (NodeId fork = 0; fork < skeleton.nodes.size(); ++fork) {
        const auto captured = links.after[fork];
        if (std::ranges::is_sorted(captured, {}, orderOf))
            continue;
        std::vector wanted(captured.begin(), captured.end());
        std::ranges::stable_sort(wanted, {}, orderOf);
        if (!traitsOf(runtime.backend).startsOldestBranch) {
            addEdgesAgain(runtime, skeleton, fork, captured, wanted, restorer);
            continue;
        }
        for (const NodeId head : std::ranges::subrange(std::ranges::is_sorted_until(wanted), wanted.end())) {
            if (onSpecialEdges.contains(head))
                throw Error("Node {} has a programmatic or launch-completion edge, so its branch keeps its place.",
                            head);
            createAgain(runtime, skeleton, links, head);
        }
    }
}

} // namespace graphtune
