#include "core/layout/layout.h"
#include "tests/support/checks.h"
#include "tests/unit/graphs.h"

#include <rapidcheck.h>

namespace graphtune::test {
namespace {

constexpr double slack = 1.5;

bool contains(const Box& outer, const Box& inner)
{
    return inner.corner.x > outer.corner.x - slack && inner.corner.y > outer.corner.y - slack &&
           inner.corner.x + inner.size.width < outer.corner.x + outer.size.width + slack &&
           inner.bottom().y < outer.bottom().y + slack;
}

bool overlap(const Box& a, const Box& b)
{
    return std::abs(a.top().x - b.top().x) < (a.size.width + b.size.width) / 2 && a.top().y < b.bottom().y &&
           b.top().y < a.bottom().y;
}

void checkLayout(const Graph& graph)
{
    Progress progress;
    const auto layout = layOut(graph, progress);
    RC_ASSERT(layout == layOut(graph, progress));
    for (NodeId id = 0; id < graph.nodes.size(); ++id) {
        const auto& parent = graph.nodes[id].parent;
        RC_ASSERT(contains(parent ? layout.nodes[*parent] : Box{{}, layout.size}, layout.nodes[id]));
        for (NodeId other = 0; other < id; ++other)
            RC_ASSERT(graph.nodes[other].parent != parent || !overlap(layout.nodes[id], layout.nodes[other]));
    }
    for (std::size_t id = 0; id < graph.edges.size(); ++id) {
        const auto& from = layout.nodes[graph.edges[id].from];
        const auto& to = layout.nodes[graph.edges[id].to];
        RC_ASSERT(from.bottom().y < to.top().y);
        RC_ASSERT(contains(from, {layout.edges[id].front(), {}}));
        RC_ASSERT(contains(to, {layout.edges[id].back(), {}}));
    }
}

TEST(Layout, NodesStayApartInsideTheirHolderAndEdgesRunDownBetweenThem)
{
    EXPECT_TRUE(rc::check([](unsigned seed) { checkLayout(randomGraph(seed, seed % 60)); }));
}

TEST(Layout, SoDoPiecesTooLargeForDot)
{
    for (unsigned seed = 1; seed < 4; ++seed)
        EXPECT_NO_THROW(checkLayout(randomGraph(seed, 1500)));
}

TEST(Layout, CanBeCancelled)
{
    Progress progress;
    progress.cancel();
    EXPECT_THROW(layOut(randomGraph(2, 30), progress), Cancelled);
}

} // namespace
} // namespace graphtune::test
