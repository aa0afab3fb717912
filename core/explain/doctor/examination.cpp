#include "core/explain/doctor/examination.h"

#include "core/base/text.h"

#include <algorithm>

namespace graphtune::explain {
std::vector<double> workingNodes(const Graph& graph)
{
    constexpr std::array working{NodeKind::Kernel, NodeKind::Memcpy, NodeKind::Memset, NodeKind::Host};
    std::vector<double> weights;
    weights.reserve(graph.nodes.size());
    for (const auto& node : graph.nodes)
        weights.push_back(static_cast<double>(std::ranges::count(working, node.kind)));
    return weights;
}

Examination::Examination(const Graph& examined, const CapturedGraph& timings)
    : captured(timings), graph(examined), indexed(graph), timed(!timings.nodeTimes.empty()),
      weights(timed ? nodeDurations(graph.nodes.size(), timings.nodeTimes) : workingNodes(graph)),
      paths(analysePaths(graph, weights))
{
}

double Examination::shareOfPath(std::span<const NodeId> nodes) const
{
    double sum = 0;
    for (const NodeId node : nodes)
        sum += weights[node];
    return paths.span > 0 ? sum / paths.span : 0;
}

std::string Examination::describeShare(std::span<const NodeId> nodes) const
{
    if (!timed)
        return fmt::format("That is {} of {} on the longest chain of dependencies, which stands "
                           "in for the critical path because there are no node times.",
                           nodes.size(), counted(static_cast<std::uint64_t>(paths.span), "working node"));
    const double share = shareOfPath(nodes);
    return fmt::format("That is {}, or {:.0f}% of the {}.", formatDuration(share * paths.span), 100 * share,
                       graph.observedOrder ? "node time on the longest sequence in the trace" : "critical path");
}

std::vector<NodeId> Examination::onPath(const std::function<bool(const Node&)>& wanted) const
{
    std::vector<NodeId> nodes;
    std::ranges::copy_if(paths.criticalPath, std::back_inserter(nodes),
                         [&](NodeId node) { return wanted(graph.nodes[node]); });
    return nodes;
}

} // namespace graphtune::explain
