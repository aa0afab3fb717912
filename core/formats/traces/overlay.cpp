#include "core/formats/traces/overlay.h"

#include "core/base/text.h"
#include "core/formats/traces/trace.h"
#include "core/model/edits.h"
#include "core/model/labels.h"
#include "core/model/node_values.h"
#include "core/structure/folding.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <deque>

namespace graphtune {
namespace {

constexpr NodeId unpaired = UINT32_MAX;

/// From the strictest to the loosest. One side may lack launch shapes, and demanglers spell types differently.
enum class Likeness { Shape, Signature, Title };

/// A kernel's launch shape, or another node's summary. Sizes are rounded, since an older capture has no more.
Value tracedShapeOf(const Node& node)
{
    if (node.kernel.grid.empty())
        return summaryOf(node, true);
    const auto group = node.attributes.find(Attribute::WorkGroupSize);
    const auto grid = significant(node.kernel.grid);
    const auto block = significant(group == node.attributes.end() ? node.kernel.block : group->second);
    Value shape{std::ssize(grid)};
    shape.insert(shape.end(), grid.begin(), grid.end());
    shape.insert(shape.end(), block.begin(), block.end());
    return shape;
}

/// Gives like nodes the same number.
class NodeClasses {
public:
    std::uint32_t of(const Node& node, Likeness likeness)
    {
        // HIP's dumps cut names a little after this.
        constexpr std::size_t comparedLength = 200;
        auto [entry, isNew] = m_spellings.try_emplace(node.name);
        auto& [signature, title] = entry->second;
        if (isNew && node.kind == NodeKind::Kernel) {
            signature = demangled(node.name);
            std::erase(signature, ' ');
            signature.resize(std::min(signature.size(), comparedLength));
            title = nodeTitle(node);
        }
        const Key key{node.kind, likeness == Likeness::Title ? title : signature,
                      likeness == Likeness::Shape ? tracedShapeOf(node) : Value()};
        return m_numbers.try_emplace(key, m_numbers.size()).first->second;
    }

private:
    using Key = std::tuple<NodeKind, std::string_view, Value>;

    std::unordered_map<std::string_view, std::pair<std::string, std::string>> m_spellings;
    std::map<Key, std::uint32_t> m_numbers;
};

/// One graph of dependencies, in which a holder `n` comes before its bodies and `count + n` after them.
Adjacency throughBodies(const Graph& graph)
{
    const auto count = static_cast<NodeId>(graph.nodes.size());
    std::vector<Edge> edges;
    edges.reserve(graph.edges.size() + count);
    for (const auto& edge : graph.edges)
        edges.push_back({count + edge.from, edge.to});
    for (NodeId node = 0; node < count; ++node) {
        edges.push_back({node, count + node});
        if (const auto parent = graph.nodes[node].parent)
            edges.insert(edges.end(), {{*parent, node}, {count + node, count + *parent}});
    }
    return {2 * std::size_t{count}, edges};
}

/// Like a diff of two texts: kernels that occur equally often on both sides pair in order, and the pairs then spread to
/// like neighbours.
class NodeMatcher {
public:
    NodeMatcher(const Graph& graph, std::span<const NodeId> order, const Graph& traced, NodeClasses& classes)
        : m_graphs{&graph, &traced}, m_classes(classes),
          m_partner{std::vector(graph.nodes.size(), unpaired), std::vector(traced.nodes.size(), unpaired)}
    {
        std::ranges::copy_if(order, std::back_inserter(m_order[0]),
                             [&](NodeId id) { return showsInTraces(graph.nodes[id]); });
        for (NodeId id = 0; id < traced.nodes.size(); ++id)
            if (showsInTraces(traced.nodes[id]))
                m_order[1].push_back(id);
        m_hasSourceOrder = sortBySourceNode();
        for (const auto likeness : {Likeness::Shape, Likeness::Signature, Likeness::Title})
            pairEqualCounts(likeness);
        spread();
    }

    std::size_t matched() const { return m_partner[1].size() - std::ranges::count(m_partner[1], unpaired); }
    const Graph& traced() const { return *m_graphs[1]; }
    NodeId nodeFor(NodeId tracedNode) const { return m_partner[1][tracedNode]; }

    std::vector<NodeId> unmatched(std::size_t side) const
    {
        auto nodes = m_order[side];
        std::erase_if(nodes, [&](NodeId id) { return m_partner[side][id] != unpaired; });
        return nodes;
    }

    /// Among twins, gives each traced node the first whose dependencies had run by then. Returns how many had a choice.
    std::size_t followDependencies()
    {
        if (m_hasSourceOrder)
            return 0;
        constexpr std::size_t lookAhead = 64;
        const auto edges = throughBodies(*m_graphs[0]);
        std::vector<std::size_t> waiting(edges.before.size());
        std::vector<NodeId> done;
        const auto passes = [&](NodeId id) { return id >= m_partner[0].size() || m_partner[0][id] == unpaired; };
        for (NodeId id = 0; id < waiting.size(); ++id) {
            waiting[id] = edges.before[id].size();
            if (waiting[id] == 0 && passes(id))
                done.push_back(id);
        }
        std::size_t guessed = 0;
        for (const NodeId traced : m_order[1]) {
            while (!done.empty()) {
                const NodeId finished = done.back();
                done.pop_back();
                for (const NodeId next : edges.after[finished])
                    if (--waiting[next] == 0 && passes(next))
                        done.push_back(next);
            }
            if (m_partner[1][traced] == unpaired)
                continue;
            if (const auto set = m_twinsOf.find(traced); set != m_twinsOf.end()) {
                auto& twins = m_twins[set->second];
                const auto end = twins.begin() + std::min(twins.size(), lookAhead);
                const auto isReady = [&](NodeId id) { return waiting[id] == 0; };
                const auto ready = std::find_if(twins.begin(), end, isReady);
                const auto chosen = ready == end ? twins.begin() : ready;
                guessed += std::count_if(twins.begin(), end, isReady) > 1 ? 1 : 0;
                m_partner[1][traced] = *chosen;
                twins.erase(chosen);
            }
            done.push_back(m_partner[1][traced]);
        }
        return guessed;
    }

private:
    /// Nsight Systems knows the order in which the nodes were made, which is also the order of a dump.
    bool sortBySourceNode()
    {
        std::map<NodeId, std::int64_t> numbers;
        std::set<std::uint32_t> graphs;
        for (const NodeId id : m_order[1]) {
            const auto& source = traced().nodes[id].source;
            if (!source)
                return false;
            graphs.insert(source->graph);
            numbers[id] = source->node;
        }
        if (graphs.size() != 1)
            return false;
        std::ranges::sort(m_order[0]);
        std::ranges::stable_sort(m_order[1], {}, [&](NodeId id) { return numbers[id]; });
        return true;
    }

    void pair(NodeId node, NodeId traced)
    {
        m_partner[0][node] = traced;
        m_partner[1][traced] = node;
    }

    void pairEqualCounts(Likeness likeness)
    {
        std::map<std::uint32_t, std::array<std::vector<NodeId>, 2>> members;
        for (const std::size_t side : {0, 1})
            for (const NodeId id : unmatched(side))
                members[m_classes.of(m_graphs[side]->nodes[id], likeness)][side].push_back(id);
        for (const auto& [number, sides] : members) {
            const auto& [own, traced] = sides;
            if (own.size() != traced.size() ||
                !std::ranges::equal(own, traced, [&](NodeId a, NodeId b) { return mayBe(a, b); }))
                continue;
            m_twins.emplace_back(own.begin(), own.end());
            for (std::size_t at = 0; at < own.size(); ++at) {
                pair(own[at], traced[at]);
                m_twinsOf[traced[at]] = m_twins.size() - 1;
            }
        }
    }

    /// The same kernel at another size is another batch's graph.
    bool mayBe(NodeId node, NodeId tracedNode)
    {
        const auto& one = m_graphs[0]->nodes[node];
        const auto& other = traced().nodes[tracedNode];
        return m_classes.of(one, Likeness::Title) == m_classes.of(other, Likeness::Title) &&
               (one.kernel.grid.empty() || other.kernel.grid.empty() || tracedShapeOf(one) == tracedShapeOf(other));
    }

    /// Forwards from the start and from each pair, then backwards in the same way.
    void spread()
    {
        for (int pass = 0; pass < 2; ++pass) {
            std::vector<std::size_t> position(traced().nodes.size());
            for (std::size_t at = 0; at < m_order[1].size(); ++at)
                position[m_order[1][at]] = at;
            std::size_t next = 0;
            for (const NodeId node : m_order[0]) {
                if (m_partner[0][node] == unpaired && next < m_order[1].size() &&
                    m_partner[1][m_order[1][next]] == unpaired && mayBe(node, m_order[1][next]))
                    pair(node, m_order[1][next]);
                if (m_partner[0][node] != unpaired)
                    next = position[m_partner[0][node]] + 1;
            }
            for (auto& order : m_order)
                std::ranges::reverse(order);
        }
    }

    // In each array, the graph and then the traced one.
    std::array<const Graph*, 2> m_graphs;
    NodeClasses& m_classes;
    std::array<std::vector<NodeId>, 2> m_order;
    std::array<std::vector<NodeId>, 2> m_partner;
    std::vector<std::deque<NodeId>> m_twins;
    std::unordered_map<NodeId, std::size_t> m_twinsOf; ///< By traced node.
    bool m_hasSourceOrder = false;
};

std::string reportOn(const TimeOverlay& overlay, const Graph& graph, const Graph& traced)
{
    constexpr std::size_t mostNamed = 3;
    auto text = fmt::format("{} of {} took times from the trace's {}.", counted(overlay.matched, "node"), graph.name,
                            traced.name);
    const auto list = [&](std::string_view heading, const auto& all, auto nameOf) {
        std::vector<std::string> names;
        for (std::size_t at = 0; at < std::min(all.size(), mostNamed); ++at)
            names.push_back(nameOf(all[at]));
        if (!all.empty())
            text += fmt::format(" {}: {}{}.", heading, fmt::join(names, ", "),
                                all.size() > mostNamed ? fmt::format(" and {} more", all.size() - mostNamed) : "");
    };
    list("Not in the trace", overlay.untimed, [&](NodeId id) { return mention(graph, id); });
    list("Only in the trace", overlay.leftOver, std::identity());
    if (overlay.untimed.empty() && overlay.leftOver.empty())
        text += " Everything matched.";
    if (overlay.guessed > 0)
        text += fmt::format(" For {}, a like kernel in another branch fits as well, so their times may be swapped.",
                            counted(overlay.guessed, "node"));
    return text;
}

} // namespace

TimeOverlay overlayTimes(const Graph& graph, GraphId id, const Capture& trace, Progress& progress)
{
    NodeClasses classes;
    const auto order = captureOrder(graph);
    std::optional<NodeMatcher> best;
    const CapturedGraph* source = nullptr;
    std::tuple<double, std::size_t> bestScore;
    for (const auto& candidate : trace.graphs()) {
        progress.report(static_cast<double>(&candidate - trace.graphs().data()) /
                        static_cast<double>(trace.graphs().size()));
        if (candidate.nodeTimes.empty())
            continue;
        NodeMatcher matcher(graph, order, *candidate.graph, classes);
        const std::tuple score(static_cast<double>(matcher.matched()) /
                                   static_cast<double>(graph.nodes.size() + candidate.graph->nodes.size() + 1),
                               candidate.nodeTimes.size());
        if (!source || score > bestScore) {
            best.emplace(std::move(matcher));
            source = &candidate;
            bestScore = score;
        }
    }
    if (!source)
        throw Error("That file has no times of nodes. Use a PyTorch profiler trace, or an Nsight Systems export made "
                    "with --cuda-graph-trace=node.");
    if (best->matched() == 0)
        throw Error("No graph in the trace has any kernel of {} at the same size.", graph.name);

    TimeOverlay overlay;
    overlay.guessed = best->followDependencies();
    overlay.matched = best->matched();
    overlay.untimed = best->unmatched(0);
    for (const NodeId node : best->unmatched(1))
        overlay.leftOver.push_back(nodeTitle(best->traced().nodes[node]));
    for (auto times : source->nodeTimes) {
        times.graph = id;
        for (auto& span : times.spans)
            span.node = best->nodeFor(span.node);
        std::erase_if(times.spans, [](const NodeSpan& span) { return span.node == unpaired; });
        overlay.records.emplace_back(std::move(times));
    }
    overlay.report = reportOn(overlay, graph, best->traced());
    overlay.records.emplace_back(Noted{{Cause::Overlaid, overlay.report}});
    return overlay;
}

void requireNoNodeTimes(const CapturedGraph& graph)
{
    if (!graph.nodeTimes.empty())
        throw Error("{} has times for its nodes already.", graph.graph->name);
}

} // namespace graphtune
