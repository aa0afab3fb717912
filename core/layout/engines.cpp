#include "core/layout/engines.h"

#include "core/formats/graphviz.h"

#include <gvc.h>

#include <algorithm>
#include <clocale>

namespace graphtune {
namespace {

constexpr double pointsPerInch = 72;

void declare(Agraph_t* graph, int kind, const char* name, const std::string& value)
{
    agattr(graph, kind, graphvizText(name), graphvizText(value.c_str()));
}

std::string inches(double points)
{
    return fmt::format("{:.4f}", points / pointsPerInch);
}

/// Graphviz reads numbers by the thread's locale, and many locales write a comma for the point.
class NumericLocale {
public:
    NumericLocale() : m_previous(::uselocale(plain())) {}
    NumericLocale(const NumericLocale&) = delete;
    NumericLocale& operator=(const NumericLocale&) = delete;
    ~NumericLocale() { ::uselocale(m_previous); }

private:
    static locale_t plain()
    {
        static auto* const locale = ::newlocale(LC_ALL_MASK, "C", nullptr);
        return locale;
    }

    locale_t m_previous;
};

} // namespace

Layout layOutWithDot(const Diagram& diagram)
{
    const GraphvizLock lock;
    const NumericLocale locale;
    static GVC_t* const context = gvContext();
    const GraphvizGraph owner(agopen(graphvizText("piece"), Agdirected, nullptr), agclose);
    auto* graph = owner.get();
    declare(graph, AGRAPH, "nodesep", inches(nodeGap));
    declare(graph, AGRAPH, "ranksep", inches(rankGap));
    declare(graph, AGRAPH, "nslimit", "8");
    declare(graph, AGNODE, "shape", "box");
    declare(graph, AGNODE, "fixedsize", "true");
    declare(graph, AGNODE, "label", "");
    declare(graph, AGNODE, "width", "1");
    declare(graph, AGNODE, "height", "1");
    declare(graph, AGEDGE, "dir", "none");

    std::vector<Agnode_t*> nodes;
    for (const auto& size : diagram.nodes) {
        auto* node = nodes.emplace_back(agnode(graph, std::to_string(nodes.size()).data(), 1));
        agset(node, graphvizText("width"), inches(size.width).data());
        agset(node, graphvizText("height"), inches(size.height).data());
    }
    std::vector<Agedge_t*> edges;
    edges.reserve(diagram.edges.size());
    for (const auto& edge : diagram.edges)
        edges.push_back(agedge(graph, nodes[edge.from], nodes[edge.to], nullptr, 1));
    if (gvLayout(context, graph, "dot") != 0)
        throw Error("Graphviz could not lay the graph out: {}", lock.error());

    const auto bounds = GD_bb(graph);
    const auto flipped = [&](pointf point) { return Point{point.x - bounds.LL.x, bounds.UR.y - point.y}; };
    Layout layout;
    layout.size = {bounds.UR.x - bounds.LL.x, bounds.UR.y - bounds.LL.y};
    for (std::size_t id = 0; id < nodes.size(); ++id) {
        const auto centre = flipped(ND_coord(nodes[id]));
        const auto size = diagram.nodes[id];
        layout.nodes.push_back({{centre.x - size.width / 2, centre.y - size.height / 2}, size});
    }
    for (std::size_t id = 0; id < edges.size(); ++id) {
        auto& spline = layout.edges.emplace_back();
        if (const auto* routed = ED_spl(edges[id]); routed && routed->size > 0)
            for (const auto& point : std::span(routed->list[0].list, routed->list[0].size))
                spline.push_back(flipped(point));
        else
            spline =
                curveBetween(layout.nodes[diagram.edges[id].from].bottom(), layout.nodes[diagram.edges[id].to].top());
    }
    gvFreeLayout(context, graph);
    return layout;
}

Layout layOutInRanks(const Diagram& diagram)
{
    const auto count = diagram.nodes.size();
    std::vector<std::vector<NodeId>> sources(count);
    for (const auto& edge : diagram.edges)
        sources[edge.to].push_back(edge.from);
    std::vector<std::size_t> rankOf(count);
    std::vector<std::vector<NodeId>> ranks;
    for (const NodeId node : topologicalOrder(count, diagram.edges)) {
        for (const NodeId source : sources[node])
            rankOf[node] = std::max(rankOf[node], rankOf[source] + 1);
        ranks.resize(std::max(ranks.size(), rankOf[node] + 1));
        ranks[rankOf[node]].push_back(node);
    }

    // Each rank is centred on x = 0 and ordered by where its nodes' dependencies are.
    Layout layout;
    layout.nodes.resize(count);
    std::vector<double> pull(count);
    double top = 0;
    for (auto& rank : ranks) {
        Size extent{-nodeGap, 0};
        for (const NodeId node : rank) {
            for (const NodeId source : sources[node])
                pull[node] += layout.nodes[source].top().x / static_cast<double>(sources[node].size());
            extent = {extent.width + diagram.nodes[node].width + nodeGap,
                      std::max(extent.height, diagram.nodes[node].height)};
        }
        std::ranges::stable_sort(rank, {}, [&](NodeId node) { return pull[node]; });
        double left = -extent.width / 2;
        for (const NodeId node : rank) {
            layout.nodes[node] = {{left, top}, diagram.nodes[node]};
            left += diagram.nodes[node].width + nodeGap;
        }
        layout.size = {std::max(layout.size.width, extent.width), top + extent.height};
        top = layout.size.height + rankGap;
    }
    for (const auto& edge : diagram.edges)
        layout.edges.push_back(curveBetween(layout.nodes[edge.from].bottom(), layout.nodes[edge.to].top()));
    translate(layout, {layout.size.width / 2, 0});
    return layout;
}

} // namespace graphtune
