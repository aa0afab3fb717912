#include "core/structure/critical_path.h"

#include "core/model/adjacency.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace graphtune {
namespace {

class PathFinder {
public:
    PathFinder(const Graph& graph, std::span<const double> nanoseconds)
        : m_graph(graph), m_root(static_cast<NodeId>(graph.nodes.size())), m_edges(m_root, graph.edges),
          m_length(m_root + 1), m_end(m_root)
    {
        const auto order = m_edges.order();
        m_held = Lists(
            m_root + 1, order.size(), [&](std::size_t at) { return graph.nodes[order[at]].parent.value_or(m_root); },
            [&](std::size_t at) { return order[at]; });
        m_result.timed = !nanoseconds.empty();
        m_result.slack.resize(m_root);
        for (NodeId node = 0; node < m_root; ++node)
            m_length[node] = m_result.timed ? nanoseconds[node] : 1;
    }

    PathAnalysis run()
    {
        m_result.work = measure(m_root);
        m_result.span = m_length[m_root];
        shareSlack(m_root, 0);
        tracePath(m_root);
        return std::move(m_result);
    }

private:
    /// Returns its work. Of a conditional's bodies only one runs.
    double measure(NodeId holder)
    {
        if (m_held[holder].empty())
            return m_length[holder];
        double span = 0;
        std::uint32_t longestBody = 0;
        std::map<std::uint32_t, double> work;
        for (const NodeId node : m_held[holder]) {
            work[m_graph.nodes[node].body] += measure(node);
            for (const NodeId source : m_edges.before[node])
                m_end[node] = std::max(m_end[node], m_end[source]);
            m_end[node] += m_length[node];
            if (m_end[node] > span)
                longestBody = m_graph.nodes[node].body;
            span = std::max(span, m_end[node]);
        }
        if (span > 0)
            m_length[holder] = span;
        return span > 0 ? work[longestBody] : m_length[holder];
    }

    /// As a sum of gaps, which is exactly zero along the critical path whatever the rounding.
    void shareSlack(NodeId holder, double outside)
    {
        for (const NodeId node : m_held[holder] | std::views::reverse) {
            double slack = outside + (m_length[holder] - m_end[node]);
            for (const NodeId target : m_edges.after[node])
                slack = std::min(slack, m_result.slack[target] + (m_end[target] - (m_end[node] + m_length[target])));
            m_result.slack[node] = slack;
            shareSlack(node, slack);
        }
    }

    void tracePath(NodeId holder)
    {
        std::vector<NodeId> backwards;
        for (auto choices = m_held[holder]; !choices.empty(); choices = m_edges.before[backwards.back()])
            backwards.push_back(std::ranges::max(choices, {}, [&](NodeId node) { return m_end[node]; }));
        for (const NodeId node : backwards | std::views::reverse) {
            m_result.criticalPath.push_back(node);
            tracePath(node);
        }
    }

    const Graph& m_graph;
    NodeId m_root; ///< Stands for the holder of the nodes that have none.
    Adjacency m_edges;
    Lists m_held;
    std::vector<double> m_length;
    std::vector<double> m_end; ///< At the earliest, from the start of the node's own body.
    PathAnalysis m_result;
};

} // namespace

PathAnalysis analysePaths(const Graph& graph, std::span<const double> nanoseconds)
{
    return PathFinder(graph, nanoseconds).run();
}

std::vector<double> nodeDurations(std::size_t nodeCount, std::span<const NodeTimes> launches)
{
    if (launches.empty())
        return {};
    std::vector<std::vector<double>> times(nodeCount);
    std::vector<const NodeTimes*> lastSeenIn(nodeCount);
    for (const auto& launch : launches) {
        for (const auto& span : launch.spans) {
            if (std::exchange(lastSeenIn[span.node], &launch) != &launch)
                times[span.node].push_back(0);
            times[span.node].back() += static_cast<double>(span.nanoseconds);
        }
    }
    std::vector<double> medians(nodeCount);
    for (NodeId node = 0; node < nodeCount; ++node)
        if (!times[node].empty())
            medians[node] = quantile(std::move(times[node]), 0.5);
    return medians;
}

std::vector<NodeTimes> sampledLaunches(const CapturedGraph& graph, std::size_t mostLaunches)
{
    constexpr std::size_t mostSpans = 1'000'000;
    const auto& all = graph.nodeTimes;
    const auto count = std::min({all.size(), mostLaunches, mostSpans / (graph.graph.nodeCount() + 1) + 1});
    std::vector<NodeTimes> sampled;
    sampled.reserve(count);
    for (std::size_t at = 1; at <= count; ++at)
        sampled.push_back(all[at * all.size() / count - 1]);
    return sampled;
}

std::vector<double> nodeDurations(const CapturedGraph& graph)
{
    return nodeDurations(graph.graph->nodes.size(), sampledLaunches(graph));
}

} // namespace graphtune
