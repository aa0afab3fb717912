// Small graphs written by their edges, and random graphs with random changes. The GPU checks use the same ones.
#pragma once

#include "core/base/text.h"
#include "core/explain/explanation.h"

#include <algorithm>
#include <random>

namespace graphtune::test {

using namespace explain;

inline Node nodeOfKind(NodeKind kind, const std::string& name = {})
{
    Node node;
    node.kind = kind;
    if (kind == NodeKind::Kernel) {
        node.name = name;
        node.kernel.grid = {1024, 1, 1};
        node.kernel.block = {32, 1, 1};
        node.attributes = {
            {Attribute::Priority, {0}}, {Attribute::Cooperative, {0}}, {Attribute::ClusterDimension, {}}};
    } else if (kind == NodeKind::Memcpy) {
        node.facts = CopyFacts{MemoryType::Device, MemoryType::Device, ByteCount{64}, {64, 1, 1}};
    } else if (kind == NodeKind::Memset) {
        node.facts = FillFacts{.pitch = 256, .elementSize = 4, .width = 16, .height = 1};
    }
    return node;
}

/// From paths such as "a>b>d a>c>d", with nodes in order of first mention. Names that start with "copy", "fill" or
/// "host" are of those kinds.
inline Graph graphOf(std::string_view paths, Backend backend = Backend::Cuda)
{
    Graph graph;
    graph.backend = backend;
    graph.name = "Graph 1";
    graph.flags = 0;
    std::map<std::string_view, NodeId> ids;
    for (const auto path : split(paths, " ")) {
        std::optional<NodeId> previous;
        for (const auto name : split(path, ">")) {
            const auto [entry, isNew] = ids.try_emplace(name, graph.nodes.size());
            if (isNew)
                graph.nodes.push_back(nodeOfKind(name.starts_with("copy")   ? NodeKind::Memcpy
                                                 : name.starts_with("fill") ? NodeKind::Memset
                                                 : name.starts_with("host") ? NodeKind::Host
                                                                            : NodeKind::Kernel,
                                                 std::string(name)));
            if (previous)
                graph.edges.push_back({*previous, entry->second});
            previous = entry->second;
        }
    }
    return graph;
}

inline Explanation explained(Graph old, Graph fresh, bool assumeNodePriority = false)
{
    Progress progress;
    return {std::make_shared<Graph>(std::move(old)), std::make_shared<Graph>(std::move(fresh)), assumeNodePriority,
            progress};
}

/// A random graph, and a copy that is changed at random. In both, every edge leads to a later node.
class RandomCase {
public:
    /// A change, by its node in the old graph and in the new one.
    using Made = std::tuple<ChangeKind, std::optional<NodeId>, std::optional<NodeId>>;

    /// Kernels take one of `names` names, or each its own if that is 0. Then every node is a kernel or holds some.
    RandomCase(unsigned seed, NodeId count, unsigned names) : m_random(seed), m_names(names)
    {
        old.flags = seed % 2 == 0 ? cuda_flag::nodePriority : 0;
        while (old.nodes.size() < count) {
            addBodyNode(std::nullopt);
            if (old.nodes.back().kind == NodeKind::ChildGraph)
                for (NodeId holder = old.nodes.size() - 1, left = 1 + below(4); left > 0; --left)
                    addBodyNode(holder);
        }
        fresh = old;
        m_origins.resize(old.nodes.size());
        std::iota(m_origins.begin(), m_origins.end(), 0);
    }

    /// Makes one change, away from the earlier ones. Returns false if it found no place.
    bool change()
    {
        for (int attempt = 0; attempt < 100; ++attempt) {
            const NodeId node = below(fresh.nodes.size());
            auto around = neighboursOf(node);
            if (fresh.nodes[node].kind == NodeKind::ChildGraph ||
                !std::ranges::all_of(around, [&](NodeId each) { return isFree(each); }))
                continue;
            std::ranges::transform(around, around.begin(), [&](NodeId each) { return m_origins[each]; });
            using Changer = bool (RandomCase::*)(NodeId);
            constexpr std::array<Changer, 5> changers{&RandomCase::insertAfter, &RandomCase::remove,
                                                      &RandomCase::retype, &RandomCase::rewire, &RandomCase::setField};
            if ((this->*changers.at(below(changers.size())))(node)) {
                m_touched.insert(around.begin(), around.end());
                return true;
            }
        }
        return false;
    }

    /// Adds the new graph's nodes and edges in another order, as capturing its streams in another order would.
    void reorder()
    {
        const auto count = static_cast<NodeId>(fresh.nodes.size());
        const Adjacency links(count, fresh.edges);
        std::vector<NodeId> order;
        for (std::vector<bool> done(count); order.size() < count;) {
            const NodeId node = below(count);
            const auto isDone = [&](NodeId each) { return done[each]; };
            if (!done[node] && std::ranges::all_of(links.before[node], isDone) &&
                (!fresh.nodes[node].parent || done[*fresh.nodes[node].parent])) {
                done[node] = true;
                order.push_back(node);
            }
        }
        renumber(order);
        std::ranges::shuffle(fresh.edges, m_random);
    }

    std::multiset<Made> made() const
    {
        std::multiset<Made> all;
        for (const auto& [kind, origin] : m_made) {
            const auto now = std::ranges::find(m_origins, origin);
            all.emplace(kind, kind == ChangeKind::Added ? Holder() : origin,
                        now == m_origins.end() ? Holder() : now - m_origins.begin());
        }
        return all;
    }

    Graph old;
    Graph fresh;

private:
    NodeId below(std::size_t limit) { return m_random() % limit; }
    bool isFree(NodeId node) const
    {
        return m_origins[node] < old.nodes.size() && !m_touched.contains(m_origins[node]);
    }

    Node randomNode(Holder parent, bool mayHold)
    {
        constexpr std::array others{NodeKind::Memcpy, NodeKind::Memset, NodeKind::Empty};
        const auto kind = mayHold && below(12) == 0      ? NodeKind::ChildGraph
                          : m_names > 0 && below(6) == 0 ? others.at(below(others.size()))
                                                         : NodeKind::Kernel;
        auto node = nodeOfKind(kind, fmt::format("k{}", m_names > 0 ? below(m_names) : m_serial++));
        node.parent = parent;
        return node;
    }

    void addBodyNode(Holder parent)
    {
        const auto id = static_cast<NodeId>(old.nodes.size());
        for (NodeId source = id, seen = 0; source-- > 0 && seen < 6;)
            if (old.nodes[source].parent == parent && below(++seen == 1 ? 4 : 24) < 3)
                old.edges.push_back({source, id});
        old.nodes.push_back(randomNode(parent, !parent));
    }

    std::vector<NodeId> neighboursOf(NodeId node) const
    {
        std::vector<NodeId> around{node};
        for (const auto& edge : fresh.edges)
            if (edge.from == node || edge.to == node)
                around.push_back(edge.from + edge.to - node);
        return around;
    }

    /// Keeps the nodes that `order` lists, in that order.
    void renumber(const std::vector<NodeId>& order)
    {
        std::vector<NodeId> places(fresh.nodes.size());
        std::vector<Node> nodes;
        std::vector<NodeId> origins;
        for (const NodeId node : order) {
            places[node] = nodes.size();
            origins.push_back(m_origins[node]);
            if (auto& parent = nodes.emplace_back(fresh.nodes[node]).parent)
                parent = places[*parent];
        }
        for (auto& edge : fresh.edges)
            edge = {places[edge.from], places[edge.to]};
        fresh.nodes = std::move(nodes);
        m_origins = std::move(origins);
    }

    std::vector<NodeId> allNodes() const
    {
        std::vector<NodeId> all(fresh.nodes.size());
        std::iota(all.begin(), all.end(), 0);
        return all;
    }

    bool note(ChangeKind kind, NodeId node)
    {
        m_made.emplace_back(kind, m_origins[node]);
        return true;
    }

    bool insertAfter(NodeId node)
    {
        const auto added = static_cast<NodeId>(fresh.nodes.size());
        auto order = allNodes();
        order.insert(order.begin() + node + 1, added);
        fresh.nodes.push_back(randomNode(fresh.nodes[node].parent, false));
        m_origins.push_back(old.nodes.size() + m_made.size());
        for (auto& edge : fresh.edges)
            if (edge.from == node && below(4) > 0)
                edge.from = added;
        fresh.edges.push_back({node, added});
        note(ChangeKind::Added, added);
        renumber(order);
        return true;
    }

    bool remove(NodeId node)
    {
        if (std::ranges::count(fresh.nodes, fresh.nodes[node].parent, &Node::parent) == 1)
            return false;
        const Adjacency links(fresh.nodes.size(), fresh.edges);
        std::erase_if(fresh.edges, [&](const Edge& edge) { return edge.from == node || edge.to == node; });
        for (const NodeId source : links.before[node])
            for (const NodeId target : links.after[node])
                if (std::ranges::count(fresh.edges, Edge{source, target}) == 0)
                    fresh.edges.push_back({source, target});
        note(ChangeKind::Removed, node);
        auto order = allNodes();
        std::erase(order, node);
        renumber(order);
        return true;
    }

    bool retype(NodeId node)
    {
        // A node with no edges has no place by which to know it again.
        if (neighboursOf(node).size() == 1)
            return false;
        const auto parent = fresh.nodes[node].parent;
        fresh.nodes[node] =
            nodeOfKind(fresh.nodes[node].kind == NodeKind::Memset ? NodeKind::Memcpy : NodeKind::Memset);
        fresh.nodes[node].parent = parent;
        return note(ChangeKind::Retyped, node);
    }

    bool rewire(NodeId node)
    {
        const NodeId source = node - std::min(node, 1 + below(6));
        if (source == node || fresh.nodes[source].parent != fresh.nodes[node].parent || !isFree(source))
            return false;
        if (std::erase(fresh.edges, Edge{source, node}) == 0)
            fresh.edges.push_back({source, node});
        m_touched.insert(m_origins[source]);
        return note(ChangeKind::Rewired, node);
    }

    bool setField(NodeId id)
    {
        auto& node = fresh.nodes[id];
        if (node.kind == NodeKind::Memcpy && id % 2 == 0)
            std::get<CopyFacts>(node.facts).from = MemoryType::Host;
        else if (node.kind == NodeKind::Memcpy)
            std::get<CopyFacts>(node.facts).extent[1] = 2;
        else if (node.kind == NodeKind::Memset)
            std::get<FillFacts>(node.facts).height = 2;
        else if (node.kind != NodeKind::Kernel)
            return false;
        else if (const auto choice = below(3); choice == 0)
            node.kernel.grid[0] /= 2;
        else
            node.attributes[choice == 1 ? Attribute::Priority : Attribute::Cooperative] = {choice == 1 ? -1 : 1};
        return note(ChangeKind::Changed, id);
    }

    std::mt19937 m_random;
    unsigned m_names;
    unsigned m_serial = 0;
    std::vector<NodeId> m_origins; ///< Of the new graph's nodes. Past the old graph's for those that were added.
    std::set<NodeId> m_touched;
    std::vector<std::pair<ChangeKind, NodeId>> m_made;
};

inline std::multiset<RandomCase::Made> changesFound(const GraphDiff& diff)
{
    std::multiset<RandomCase::Made> all;
    for (const auto& change : diff.changes)
        all.emplace(change.kind, change.oldNode, change.newNode);
    return all;
}

} // namespace graphtune::test
