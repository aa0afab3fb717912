#include "core/layout/layered/layered.h"

#include "core/layout/graphviz.h"

#include <gvc.h>

#include <algorithm>
#include <clocale>
#include <set>

extern "C" gvplugin_library_t gvplugin_dot_layout_LTX_library;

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

/// `isRough` stops at about the ranks.
std::vector<pointf> runDot(std::span<const double> widths, std::span<const Edge> edges, NodeId nodeCount, bool isRough)
{
    const GraphvizLock lock;
    const NumericLocale locale;
    static const std::array plugins{lt_symlist_t{"gvplugin_dot_layout_LTX_library", &gvplugin_dot_layout_LTX_library},
                                    lt_symlist_t{}};
    static GVC_t* const context = gvContextPlugins(plugins.data(), 0);
    const GraphvizGraph owner(agopen(graphvizText("piece"), Agdirected, nullptr), agclose);
    auto* graph = owner.get();
    declare(graph, AGRAPH, "nodesep", inches(nodeGap));
    declare(graph, AGRAPH, "splines", "none");
    declare(graph, AGRAPH, "mclimit", isRough ? "0.01" : "1");
    declare(graph, AGRAPH, "nslimit", isRough ? "0.01" : "8");
    declare(graph, AGNODE, "shape", "box");
    declare(graph, AGNODE, "fixedsize", "true");
    declare(graph, AGNODE, "label", "");
    declare(graph, AGNODE, "width", "1");
    declare(graph, AGEDGE, "weight", "1");

    std::vector<Agnode_t*> vertices;
    for (const double width : widths) {
        auto* vertex = vertices.emplace_back(agnode(graph, std::to_string(vertices.size()).data(), 1));
        agset(vertex, graphvizText("width"), inches(std::max(width, 1.0)).data());
    }
    for (const auto& [from, to, kind] : edges) {
        auto* link = agedge(graph, vertices[from], vertices[to], nullptr, 1);
        // Straight where an edge passes layers, as dot keeps its own long edges.
        if (from >= nodeCount && to >= nodeCount)
            agset(link, graphvizText("weight"), graphvizText("4"));
    }
    if (gvLayout(context, graph, "dot") != 0)
        throw Error("Graphviz could not lay the graph out: {}", lock.error());
    std::vector<pointf> centres;
    centres.reserve(vertices.size());
    for (auto* vertex : vertices)
        centres.push_back(ND_coord(vertex));
    gvFreeLayout(context, graph);
    return centres;
}

} // namespace

std::vector<std::uint32_t> rankWithDot(const Diagram& diagram)
{
    const auto centres =
        runDot(std::vector(diagram.nodes.size(), pointsPerInch), diagram.edges, diagram.nodes.size(), true);
    std::set<double, std::greater<>> levels;
    for (const auto& centre : centres)
        levels.insert(centre.y);
    std::vector<std::uint32_t> ranks;
    ranks.reserve(centres.size());
    for (const auto& centre : centres)
        ranks.push_back(std::distance(levels.begin(), levels.find(centre.y)));
    return ranks;
}

std::vector<double> orderAndPlaceWithDot(Layers& layers)
{
    std::vector<double> centres;
    std::ranges::transform(runDot(layers.width, layers.links, layers.nodeCount, false), std::back_inserter(centres),
                           &pointf::x);
    // Only the order across is used, so parts that dot ranks otherwise than we do must not meet.
    for (auto& row : layers.rows) {
        std::ranges::stable_sort(row, {}, [&](NodeId vertex) { return centres[vertex]; });
        for (std::size_t at = 1; at < row.size(); ++at)
            centres[row[at]] =
                std::max(centres[row[at]],
                         centres[row[at - 1]] + (layers.width[row[at - 1]] + layers.width[row[at]] + nodeGap) / 2);
    }
    return centres;
}

} // namespace graphtune
