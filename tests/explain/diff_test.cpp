#include "core/explain/diff/subsequence.h"
#include "tests/explain/cases.h"
#include "tests/support/checks.h"

#include <rapidcheck/gtest.h>

namespace graphtune::test {
namespace {

std::vector<std::string> changesInWords(const Explanation& explanation)
{
    std::vector<std::string> lines;
    lines.reserve(explanation.diff.changes.size());
    for (const auto& change : explanation.diff.changes)
        lines.push_back(fmt::format("{} {}: {}", changeKindName(change.kind),
                                    changeSubject(change, *explanation.oldGraph, *explanation.newGraph),
                                    changeDetail(change, explanation.old, explanation.fresh)));
    return lines;
}

/// Layers of the same five kernels, with a fork in each.
Graph repeatedLayers(int layers, const std::set<int>& withExtra = {})
{
    std::string paths;
    for (int layer = 0; layer < layers; ++layer)
        paths += fmt::format("norm.{0}>mul.{0}>{2}add.{0}>norm.{1} norm.{0}>mul.b{0}>add.{0} ", layer, layer + 1,
                             withExtra.contains(layer) ? fmt::format("mul.x{}>", layer) : "");
    auto graph = graphOf(paths);
    for (auto& node : graph.nodes)
        node.name.resize(node.name.find('.'));
    return graph;
}

RC_GTEST_PROP(Diff, FindsExactlyTheChange, (unsigned seed, bool reordered))
{
    RandomCase random(seed, *rc::gen::inRange<NodeId>(2, 80), 0);
    RC_PRE(random.change());
    if (reordered)
        random.reorder();
    RC_ASSERT(changesFound(explained(random.old, random.fresh).diff) == random.made());
}

TEST(Diff, FindsExactlySeveralChanges)
{
    for (unsigned seed = 0; seed < 200; ++seed) {
        RandomCase random(seed, 30 + seed % 50, 0);
        for (unsigned count = 0; count < 2 + seed % 5; ++count)
            random.change();
        if (seed % 3 == 0)
            random.reorder();
        EXPECT_EQ(changesFound(explained(random.old, random.fresh).diff), random.made()) << seed;
    }
}

// With repeated kernels, different changes can make the same graph, so only their number can be right or wrong.
TEST(Diff, SeldomNeedsMoreThanTheOneChangeAmongRepeatedKernels)
{
    int longer = 0;
    for (unsigned seed = 0; seed < 400; ++seed) {
        RandomCase random(seed, 2 + seed % 60, 1 + seed % 7);
        const bool changed = random.change();
        if (seed % 3 == 0)
            random.reorder();
        const auto found = explained(random.old, random.fresh).diff.changes.size();
        EXPECT_EQ(found > 0, changed) << seed;
        longer += found > 1 ? 1 : 0;
    }
    EXPECT_LE(longer, 2);
}

RC_GTEST_PROP(Diff, KnowsTheSameGraphInAnyOrder, (unsigned seed))
{
    RandomCase random(seed, *rc::gen::inRange<NodeId>(1, 80), *rc::gen::inRange(0U, 4U));
    RC_ASSERT(diffHeadline(explained(random.old, random.fresh).diff) == "No differences");
    random.reorder();
    RC_ASSERT(explained(random.old, random.fresh).diff.changes.empty());
}

RC_GTEST_PROP(Diff, TheCommonSubsequenceIsALongestOne, ())
{
    const auto lists = rc::gen::container<std::vector<Digest>>(rc::gen::inRange<Digest>(0, 4));
    const auto one = *lists;
    const auto other = *lists;
    std::vector longest(one.size() + 1, std::vector<std::size_t>(other.size() + 1));
    for (std::size_t x = 0; x < one.size(); ++x)
        for (std::size_t y = 0; y < other.size(); ++y)
            longest[x + 1][y + 1] =
                one[x] == other[y] ? longest[x][y] + 1 : std::max(longest[x][y + 1], longest[x + 1][y]);
    auto found = commonSubsequence(one, other);
    std::ranges::sort(found);
    RC_ASSERT(found.size() == longest.back().back());
    for (std::size_t at = 0; at < found.size(); ++at) {
        RC_ASSERT(one[found[at].first] == other[found[at].second]);
        RC_ASSERT((at == 0 || (found[at - 1].first < found[at].first && found[at - 1].second < found[at].second)));
    }
}

TEST(Diff, InsertionsIntoRepeatedLayersAreOnlyThat)
{
    EXPECT_EQ(diffHeadline(explained(repeatedLayers(300), repeatedLayers(300, {7})).diff), "1 node added");
    EXPECT_EQ(diffHeadline(explained(repeatedLayers(300), repeatedLayers(300, {0, 90, 91, 250})).diff),
              "4 nodes added");
    EXPECT_EQ(diffHeadline(explained(repeatedLayers(300, {20}), repeatedLayers(300, {200})).diff),
              "1 node added, 1 removed");
    EXPECT_EQ(diffHeadline(explained(repeatedLayers(300), repeatedLayers(100)).diff), "800 nodes removed");
}

TEST(Diff, SaysEachKindOfChangeInWords)
{
    auto fresh = graphOf("a>x>b>fill>d>e>g a>h d>i2 e>h");
    fresh.nodes[4].kernel.grid = {8, 2, 1};
    EXPECT_THAT(changesInWords(explained(graphOf("a>b>c>d>e>f>g a>h d>i"), fresh)),
                ElementsAre("removed node 5 (f): after node 4 (e); before node 6 (g)",
                            "added node 1 (x): after node 0 (a); before node 2 (b)",
                            "retyped node 3 (Fill): kind: kernel → fill", "changed node 4 (d): grid: 1024 → 8x2",
                            "rewired node 7 (h): now waits for node 5 (e)", "changed node 8 (i2): function: i → i2"));
}

TEST(Diff, WhatOneSourceLacksIsNoChange)
{
    auto rich = graphOf("_Z1fPf>copy>b");
    auto poor = graphOf("f(float*)>copy>b");
    poor.flags.reset();
    for (auto& node : poor.nodes) {
        node.kernel = {};
        node.facts = {};
        node.attributes.clear();
        node.fields = {{"ID", "7", FieldRole::Identifier}, {"node handle", "0x10", FieldRole::Identifier}};
    }
    rich.nodes[0].fields = {{"ID", "8", FieldRole::Identifier},
                            {"node handle", "0x20", FieldRole::Identifier},
                            {"Preferred cluster", "2x1x1"}};
    const auto diff = explained(rich, poor).diff;
    EXPECT_THAT(diff.changes, IsEmpty());
    EXPECT_THAT(diff.notes, ElementsAre(HasSubstr("launch shapes, priority")));
}

TEST(Diff, ATraceLacksOnlyWhatItCouldHaveShown)
{
    auto trace = graphOf("a>c>b");
    trace.observedOrder = true;
    EXPECT_EQ(diffHeadline(explained(graphOf("a>host>b a>c"), trace).diff), "No differences");
    EXPECT_EQ(diffHeadline(explained(graphOf("a>host>b a>c>copy"), trace).diff), "1 node removed");
    trace.nodes.clear();
    trace.edges.clear();
    EXPECT_THAT(errorOf([&] { explained(trace, trace); }), HasSubstr("only whole launches"));
}

TEST(Diff, SeesEdgeKindsAndEmptyGraphs)
{
    auto fresh = graphOf("a>b");
    fresh.edges[0].kind = EdgeKind::Programmatic;
    const auto explanation = explained(graphOf("a>b"), fresh);
    EXPECT_THAT(changesInWords(explanation), ElementsAre("changed node 1 (b): edge from node 0: full → programmatic"));
    auto dumped = graphOf("a>b");
    dumped.flags.reset();
    EXPECT_THAT(changesInWords(explained(dumped, fresh)), IsEmpty());
    EXPECT_EQ(diffHeadline(explained({}, fresh).diff), "2 nodes added");
    EXPECT_EQ(explained({}, {}).own()->result(), UpdateResult());
}

} // namespace
} // namespace graphtune::test
