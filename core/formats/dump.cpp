#include "core/formats/dump.h"

#include "core/base/text.h"
#include "core/formats/dump_label.h"
#include "core/formats/dump_source.h"
#include "core/formats/plain_text.h"

#include <algorithm>
#include <set>
#include <utility>

namespace graphtune {
namespace {

constexpr double parsingShare = 0.5;

class DumpReader {
public:
    DumpReader(const DumpSource& text, Agraph_t* source, Progress& progress) : m_source(source), m_isHip(text.isHip())
    {
        const auto total = static_cast<double>(agnnodes(source));
        if (total > maxGraphNodes)
            throw Error("It has more than {} nodes.", maxGraphNodes);
        for (auto* cluster = agfstsubg(source); cluster; cluster = agnxtsubg(cluster)) {
            constexpr std::string_view prefix = "cluster_";
            const std::string_view name = agnameof(cluster);
            if (!name.starts_with(prefix) || !toInteger(name.substr(prefix.size())))
                continue;
            auto& members = m_clusters[fmt::format("graph_{}", name.substr(prefix.size()))];
            members.position = AGSEQ(cluster);
            members.nodes.reserve(agnnodes(cluster));
            for (auto* node = agfstnode(cluster); node; node = agnxtnode(cluster, node)) {
                progress.report(parsingShare + (1 - parsingShare) * AGSEQ(node) / total);
                auto label = readDumpLabel(text.label(node), graphvizAttribute(node, "shape"));
                m_isHip |= label.isHip;
                m_held.insert(label.bodies.begin(), label.bodies.end());
                members.nodes.emplace_back(node, std::move(label));
            }
        }
        if (m_clusters.empty())
            throw Error("It is a DOT graph, but not a CUDA or HIP graph dump: it has no `subgraph cluster_N`.");
    }

    std::vector<Graph> takeRoots()
    {
        std::map<std::uint64_t, std::string> roots;
        for (const auto& [name, cluster] : m_clusters)
            if (!m_held.contains(name))
                roots[cluster.position] = name;
        std::vector<Graph> graphs;
        std::size_t nodeCount = 0;
        for (const auto& [position, name] : roots) {
            auto& graph = graphs.emplace_back();
            graph.name = name;
            graph.backend = m_isHip ? Backend::Hip : Backend::Cuda;
            addBody(graph, name, std::nullopt, 0, 0);
            requireWellFormed(graph);
            nodeCount += graph.nodes.size();
        }
        if (nodeCount != static_cast<std::size_t>(agnnodes(m_source)))
            throw Error("Some of its nodes belong to no root graph.");
        return graphs;
    }

private:
    struct Cluster {
        std::uint64_t position = 0;
        std::vector<std::pair<Agnode_t*, DumpLabel>> nodes;
        bool taken = false;
    };

    void addBody(Graph& graph, const std::string& name, std::optional<NodeId> parent, std::uint32_t body,
                 std::size_t depth)
    {
        // An empty body may have no cluster at all.
        const auto found = m_clusters.find(name);
        if (found == m_clusters.end())
            return;
        if (std::exchange(found->second.taken, true))
            throw Error("{} is held by more than one node.", name);
        if (depth > maxGraphNesting)
            throw Error("It nests child graphs more than {} deep.", maxGraphNesting);
        auto& members = found->second.nodes;
        // HIP lists nodes by the segment that runs them. Their numbers give the order of capture.
        if (m_isHip)
            std::ranges::stable_sort(members, {}, [](const auto& member) { return numberOf(member.first); });
        const auto first = static_cast<NodeId>(graph.nodes.size());
        if (!parent)
            graph.nodes.reserve(members.size());
        for (auto& [source, label] : members) {
            m_places.resize(std::max<std::size_t>(m_places.size(), AGSEQ(source) + 1));
            m_places[AGSEQ(source)] = {&found->second, static_cast<NodeId>(graph.nodes.size())};
            auto& node = graph.nodes.emplace_back(std::move(label.node));
            node.parent = parent;
            node.body = body;
        }
        addEdges(graph, found->second);
        for (NodeId at = 0; at < members.size(); ++at)
            for (std::uint32_t index = 0; index < members[at].second.bodies.size(); ++index)
                addBody(graph, members[at].second.bodies[index], first + at, index, depth + 1);
    }

    static std::int64_t numberOf(Agnode_t* node)
    {
        const std::string_view name = agnameof(node);
        return toInteger(name.substr(name.rfind('_') + 1)).value_or(0);
    }

    /// Each node's dependencies are in the order that an update pairs them by.
    void addEdges(Graph& graph, const Cluster& cluster)
    {
        std::vector<std::pair<std::tuple<NodeId, std::int64_t, std::uint64_t>, Edge>> edges;
        for (const auto& [source, label] : cluster.nodes) {
            for (auto* edge = agfstout(m_source, source); edge; edge = agnxtout(m_source, edge)) {
                const std::size_t target = AGSEQ(aghead(edge));
                if (target >= m_places.size() || m_places[target].first != &cluster)
                    throw Error("An edge from {} leaves its graph.", agnameof(source));
                // CUDA lists edges by their source. The label is an edge's place among its target's dependencies.
                const auto place = toInteger(graphvizAttribute(edge, "headlabel")).value_or(0);
                edges.push_back({{m_places[target].second, place, std::uint64_t{AGSEQ(edge)}},
                                 {m_places[AGSEQ(source)].second, m_places[target].second}});
            }
        }
        std::ranges::sort(edges);
        for (const auto& [position, edge] : edges)
            graph.edges.push_back(edge);
    }

    Agraph_t* m_source;
    bool m_isHip;
    std::vector<std::pair<const Cluster*, NodeId>> m_places; ///< By Graphviz's number for a node.
    std::map<std::string, Cluster> m_clusters;
    std::set<std::string> m_held;
};

} // namespace

bool holdsDump(std::string_view text)
{
    return findDigraph(text, 0) != std::string_view::npos;
}

std::vector<Graph> readDump(std::string_view text, Progress& progress)
{
    if (const auto plain = madePlain(text))
        return readDump(*plain, progress);
    std::vector<Graph> graphs;
    auto position = findDigraph(text, 0);
    if (position == std::string_view::npos)
        throw Error("It is neither a capture, a graph dump, which starts with `digraph dot {{`, a profiler's trace, "
                    "nor the output of a topology tool such as nvidia-smi topo -m.");
    for (; position != std::string_view::npos; position = findDigraph(text, position)) {
        const DumpSource source(text, position);
        const GraphvizLock lock;
        const auto parsed = source.parse(lock, progress);
        progress.report(parsingShare);
        std::ranges::move(DumpReader(source, parsed.get(), progress).takeRoots(), std::back_inserter(graphs));
    }
    return graphs;
}

} // namespace graphtune
