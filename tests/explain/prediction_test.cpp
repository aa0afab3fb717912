#include "core/explain/update_rules.h"
#include "tests/explain/runs.h"
#include "tests/support/checks.h"

#include <rapidcheck/gtest.h>

namespace graphtune::test {
namespace {

using Results = std::pair<UpdateResult, UpdateResult>;

/// CUDA's, then HIP's.
Results resultsFor(const Graph& old, const Graph& fresh)
{
    const auto explanation = explained(old, fresh);
    return {*explanation.predictions[0].result(), *explanation.predictions[1].result()};
}

Graph with(Graph graph, NodeId node, const std::function<void(Node&)>& change)
{
    change(graph.nodes.at(node));
    return graph;
}

Graph with(Graph graph, NodeId node, Attribute attribute, Value value)
{
    graph.nodes.at(node).attributes[attribute] = std::move(value);
    return graph;
}

TEST(Prediction, CountsAndKinds)
{
    EXPECT_EQ(resultsFor(graphOf("a>b"), graphOf("x>y")), Results());
    EXPECT_EQ(resultsFor(graphOf("a>b"), graphOf("a>b>c")), Results({2, {}}, {2, {}}));
    EXPECT_EQ(resultsFor(graphOf("a>b>c"), graphOf("a>fill>c")), Results({3, 1}, {3, 1}));
    EXPECT_EQ(resultsFor(graphOf("a>b>c"), graphOf("a>b>c a>c")), Results({2, 2}, {2, 2}));
}

TEST(Prediction, OnlyCudaLooksAtWhereEdgesLead)
{
    const auto surplusExit = explained(graphOf("a>b>c"), graphOf("a>b a>c"));
    EXPECT_EQ(surplusExit.predictions[0].result(), (UpdateResult{2, 1}));
    EXPECT_EQ(surplusExit.predictions[1].result(), UpdateResult());
    EXPECT_THAT(surplusExit.predictions[1].caveats.at(0).text, HasSubstr("Results can be wrong"));
    EXPECT_THAT(explained(graphOf("a b a>c a>d b>e"), graphOf("a b a>c b>d b>e")).own()->refusals.at(0).rule,
                HasSubstr("pair by their order"));
}

TEST(Prediction, CudaPairsByEdgeOrderAndHipByTopologicalOrder)
{
    // The nodes are added in another order, but each has its dependencies in the same one.
    EXPECT_EQ(resultsFor(graphOf("a fill a>z fill>z"), graphOf("fill a a>z fill>z")), Results({}, {3, 0}));
    EXPECT_EQ(resultsFor(graphOf("a fill a>z fill>z"), graphOf("a fill fill>z a>z")), Results({3, 1}, {}));
    // Branches of one shape pair crosswise, and the update swaps their work.
    EXPECT_EQ(resultsFor(graphOf("a>b>z a>c>z"), graphOf("a>c>z a>b>z")), Results());
}

TEST(Prediction, CudaRefusesAnotherKindOfEdgeWhereBothSourcesGiveKinds)
{
    auto graph = graphOf("a>b");
    auto programmatic = graph;
    programmatic.edges[0].kind = EdgeKind::Programmatic;
    EXPECT_EQ(resultsFor(graph, programmatic), Results({2, 1}, {}));
    graph.flags.reset();
    EXPECT_EQ(resultsFor(graph, programmatic), Results());
}

TEST(Prediction, Attributes)
{
    auto graph = graphOf("a>b");
    EXPECT_EQ(resultsFor(graph, with(graph, 1, Attribute::Cooperative, {1})), Results({8, 1}, {}));
    const auto urgent = with(graph, 1, Attribute::Priority, {-1});
    for (const auto& prediction : explained(graph, urgent).predictions)
        EXPECT_TRUE(prediction.caveats.at(0).notApplied);
    graph.flags = cuda_flag::nodePriority;
    EXPECT_EQ(resultsFor(graph, urgent), Results({8, 1}, {}));
    graph.flags.reset();
    EXPECT_THAT(explained(graph, urgent).own()->unknowns, ElementsAre(HasSubstr("no instantiation flags")));
    EXPECT_EQ(explained(graph, urgent, true).own()->result(), (UpdateResult{8, 1}));
    EXPECT_EQ(resultsFor(graph, with(graph, 0, [](Node& node) { node.kernel.deviceUpdatable = true; })),
              Results({1, {}}, {}));
}

TEST(Prediction, Parameters)
{
    auto graph = graphOf("copy>fill");
    const auto fromHost = with(graph, 0, [](Node& node) { std::get<CopyFacts>(node.facts).from = MemoryType::Host; });
    EXPECT_EQ(resultsFor(graph, fromHost), Results({5, 0}, {5, 0}));
    EXPECT_EQ(
        resultsFor(graph, with(graph, 0, [](Node& node) { std::get<CopyFacts>(node.facts).bytes = ByteCount{1024}; })),
        Results());
    EXPECT_EQ(resultsFor(graph, with(graph, 0, [](Node& node) { std::get<CopyFacts>(node.facts).gpus = {"1", "2"}; })),
              Results({5, 0}, {}));
    const auto twoRows = with(graph, 0, [](Node& node) { std::get<CopyFacts>(node.facts).extent[1] = 2; });
    EXPECT_EQ(resultsFor(graph, twoRows), Results({5, 0}, {}));
    EXPECT_EQ(resultsFor(twoRows, with(twoRows, 0, [](Node& node) { std::get<CopyFacts>(node.facts).extent[0] = 8; })),
              Results({5, 0}, {}));
    const auto widen = [](Node& node) { std::get<FillFacts>(node.facts).width = 32; };
    EXPECT_THAT(explained(graph, with(graph, 1, widen)).own()->caveats.at(0).text, HasSubstr("1D fill"));
    const auto rows = with(graph, 1, [](Node& node) { std::get<FillFacts>(node.facts).height = 4; });
    EXPECT_EQ(resultsFor(rows, with(rows, 1, widen)), Results({5, 1}, {}));
    graph.device = madeUpDevice();
    graph.device->hipVersion = 507;
    EXPECT_EQ(resultsFor(graph, fromHost).second, UpdateResult());
}

TEST(Prediction, AnotherDeviceOrConditional)
{
    auto graph = with(graphOf("a>b"), 1, [](Node& node) {
        node = nodeOfKind(NodeKind::Conditional);
        node.facts = ConditionalFacts{ConditionalType::If};
    });
    EXPECT_EQ(
        resultsFor(graph, with(graph, 1, [](Node& node) { node.facts = ConditionalFacts{ConditionalType::While}; }))
            .first,
        (UpdateResult{6, 1}));
    graph.device = madeUpDevice();
    auto elsewhere = graph;
    elsewhere.device->address = "0000:02:00.0";
    EXPECT_EQ(resultsFor(graph, elsewhere), Results({7, 0}, {7, 0}));
}

TEST(Prediction, HipDoesNotCheckChildGraphs)
{
    auto old = graphOf("child a");
    old.nodes[0] = nodeOfKind(NodeKind::ChildGraph);
    old.nodes[1].parent = 0;
    auto fresh = old;
    fresh.nodes.push_back(old.nodes[1]);
    EXPECT_EQ(resultsFor(old, fresh), Results({2, {}}, {}));
    EXPECT_THAT(explained(old, fresh).predictions[1].caveats.at(0).text, HasSubstr("without checking"));
}

TEST(Prediction, SaysWhatASourceLacks)
{
    auto plain = graphOf("a>b>d a>c>d");
    plain.flags.reset();
    for (auto& node : plain.nodes) {
        node.attributes.clear();
        node.kernel = {};
    }
    EXPECT_THAT(explained(plain, plain).own()->unknowns,
                ElementsAre(HasSubstr("Kernel attributes"), HasSubstr("order of each node's dependencies")));
    plain.observedOrder = true;
    EXPECT_EQ(explained(plain, plain).own()->result(), std::nullopt);
    EXPECT_EQ(explained(graphOf("a", Backend::OpenCl), graphOf("a", Backend::OpenCl)).own(), nullptr);
}

RC_GTEST_PROP(Prediction, CudaAcceptsNoChangeOfStructure, (unsigned seed))
{
    RandomCase random(seed, *rc::gen::inRange<NodeId>(2, 40), 3);
    RC_ASSERT(resultsFor(random.old, random.fresh) == Results());
    RC_PRE(random.change());
    const auto kind = std::get<ChangeKind>(*random.made().begin());
    const int code = resultsFor(random.old, random.fresh).first.code;
    RC_ASSERT((code == cuda_update::nodeTypeChanged) == (kind == ChangeKind::Retyped));
    RC_ASSERT((code == cuda_update::topologyChanged) == (kind != ChangeKind::Retyped && kind != ChangeKind::Changed));
}

TEST(Prediction, ApplyOnAFileAgreesWithTheDiffOfItsEdits)
{
    for (const auto backend : {Backend::Cuda, Backend::Hip}) {
        for (const std::uint64_t flags : {std::uint64_t{0}, cuda_flag::nodePriority}) {
            for (const auto attribute : {Attribute::Priority, Attribute::Cooperative, Attribute::ClusterDimension}) {
                auto graph = graphOf("a>b", backend);
                graph.flags = flags;
                const auto outcome = predictOutcome(graph, {{{1, attribute}, {1}}}, false);
                EXPECT_EQ(outcome.result, explained(graph, with(graph, 1, attribute, {1})).own()->result());
                EXPECT_EQ(outcome.route, Route::InstantiatedAfresh);
                EXPECT_EQ(outcome.check, backend == Backend::Hip ? Check::NoEffect : Check::Unconfirmed);
            }
        }
    }
}

} // namespace
} // namespace graphtune::test
