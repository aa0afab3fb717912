#include "core/formats/dump.h"

#include "core/base/text.h"
#include "core/formats/dump_label.h"
#include "core/formats/graphviz.h"

#include <algorithm>
#include <set>
#include <unordered_map>
#include <utility>

namespace graphtune {
namespace {

constexpr double parsingShare = 0.5;

/// Where the next `digraph NAME {` starts.
std::size_t findDigraph(std::string_view text, std::size_t from)
{
    constexpr std::string_view keyword = "digraph";
    for (auto at = text.find(keyword, from); at != std::string_view::npos; at = text.find(keyword, at + 1)) {
        constexpr std::size_t longestHeader = 200;
        const auto header = text.substr(at, longestHeader);
        if (header.contains('{') && split(header.substr(0, header.find('{')), " \t\n").size() <= 2)
            return at;
    }
    return std::string_view::npos;
}

/// Copies the digraph at `position` in a form that Graphviz takes, and moves `position` past it.
std::string takeDigraph(std::string_view text, std::size_t& position)
{
    // Graphviz refuses 16,384 characters in a row inside a string; a line splice splits the run and leaves no trace.
    constexpr std::size_t longestRun = 8000;
    // Empty lines keep line numbers true.
    std::string source(std::count(text.begin(), text.begin() + position, '\n'), '\n');
    source.reserve(source.size() + text.size() - position);
    bool quoted = false;
    std::size_t depth = 0;
    std::size_t run = 0;
    while (position < text.size()) {
        const char c = text[position++];
        source += c;
        if (quoted && c == '\\' && position < text.size()) {
            source += text[position++];
        } else if (c == '"') {
            quoted = !quoted;
            run = 0;
        } else if (quoted && ++run % longestRun == 0) {
            source += "\\\n";
        } else if (!quoted && c == '{' && ++depth > maxGraphNesting) {
            throw Error("It nests subgraphs more than {} deep.", maxGraphNesting);
        } else if (!quoted && c == '}' && depth > 0) {
            if (--depth == 0)
                return source;
        }
    }
    throw Error("The dump is cut short: it ends {}.", quoted ? "inside a label" : "before its closing brace");
}

/// Feeds Graphviz a line at a time, and ends the input at the first error or on cancel. Its own line numbers leave out
/// the lines inside labels.
GraphvizGraph parse(std::string_view source, const GraphvizLock& lock, Progress& progress)
{
    struct Input {
        std::string_view rest;
        const GraphvizLock& lock;
        const Progress& progress;
    } input{source, lock, progress};
    static Agiodisc_t io = AgIoDisc;
    io.afread = [](void* channel, char* buffer, int capacity) {
        auto& [rest, errors, watcher] = *static_cast<Input*>(channel);
        if (watcher.cancelled() || !errors.error().empty())
            return 0;
        const auto line = rest.substr(0, capacity);
        const auto count = line.copy(buffer, std::min(line.find('\n'), line.size()) + 1);
        rest.remove_prefix(count);
        return static_cast<int>(count);
    };
    static Agdisc_t discipline = AgDefaultDisc;
    discipline.io = &io;

    GraphvizGraph graph(agread(&input, &discipline), agclose);
    const auto error = lock.error();
    const auto read = source.substr(0, source.size() - std::exchange(input.rest, {}).size());
    // The scanner keeps its state between calls; this takes it to the end of the input.
    const GraphvizGraph none(agread(&input, &discipline), agclose);
    progress.report(parsingShare);
    if (!graph || !error.empty())
        throw Error("It is not valid DOT at line {}{}.",
                    std::ranges::count(read, '\n') + (read.ends_with('\n') ? 0 : 1),
                    error.contains(" near ") ? "," + error.substr(error.find(" near ")) : ": " + error);
    return graph;
}

class DumpReader {
public:
    DumpReader(Agraph_t* source, Progress& progress) : m_source(source)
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
            for (auto* node = agfstnode(cluster); node; node = agnxtnode(cluster, node)) {
                progress.report(parsingShare + (1 - parsingShare) * AGSEQ(node) / total);
                auto label = readDumpLabel(graphvizAttribute(node, "label"), graphvizAttribute(node, "shape"));
                m_held.insert(label.bodies.begin(), label.bodies.end());
                members.nodes.emplace_back(node, std::move(label));
            }
        }
        if (m_clusters.empty())
            throw Error("It is a DOT graph, but not a CUDA graph dump: it has no `subgraph cluster_N`.");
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
        std::unordered_map<Agnode_t*, NodeId> ids;
        for (auto& [source, label] : members) {
            ids[source] = static_cast<NodeId>(graph.nodes.size());
            auto& node = graph.nodes.emplace_back(std::move(label.node));
            node.parent = parent;
            node.body = body;
        }
        addEdges(graph, members, ids);
        for (const auto& [source, label] : members)
            for (std::uint32_t index = 0; index < label.bodies.size(); ++index)
                addBody(graph, label.bodies[index], ids[source], index, depth + 1);
    }

    /// In the file's order, which is the order that an update pairs them by.
    void addEdges(Graph& graph, const auto& members, const std::unordered_map<Agnode_t*, NodeId>& ids)
    {
        std::vector<std::pair<std::uint64_t, Edge>> edges;
        for (const auto& [source, label] : members) {
            for (auto* edge = agfstout(m_source, source); edge; edge = agnxtout(m_source, edge)) {
                const auto target = ids.find(aghead(edge));
                if (target == ids.end())
                    throw Error("An edge from {} leaves its graph.", agnameof(source));
                edges.emplace_back(std::uint64_t{AGSEQ(edge)}, Edge{ids.at(source), target->second});
            }
        }
        std::ranges::sort(edges);
        for (const auto& [position, edge] : edges)
            graph.edges.push_back(edge);
    }

    Agraph_t* m_source;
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
    if (text.contains('\0'))
        throw Error("It is binary or UTF-16. Graphtune opens its own captures, and text that is saved as UTF-8.");
    std::vector<Graph> graphs;
    auto position = findDigraph(text, 0);
    if (position == std::string_view::npos)
        throw Error("It is neither a capture, a CUDA graph dump, which starts with `digraph dot {{`, nor the output of "
                    "a topology tool such as nvidia-smi topo -m.");
    for (; position != std::string_view::npos; position = findDigraph(text, position)) {
        const GraphvizLock lock;
        const auto source = parse(takeDigraph(text, position), lock, progress);
        std::ranges::move(DumpReader(source.get(), progress).takeRoots(), std::back_inserter(graphs));
    }
    return graphs;
}

} // namespace graphtune
