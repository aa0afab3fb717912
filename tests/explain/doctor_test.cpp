#include "core/explain/doctor/doctor.h"
#include "tests/explain/runs.h"
#include "tests/support/checks.h"

#include <rapidcheck/gtest.h>

#include <csignal>

namespace graphtune::test {
namespace {

std::vector<Finding> findingsOf(const MadeUpRun& run)
{
    Progress progress;
    return examined(run.capture, progress).findings();
}

std::vector<std::string_view> warningsOf(const MadeUpRun& run)
{
    std::vector<std::string_view> ids;
    for (const auto& finding : findingsOf(run))
        if (finding.severity == Severity::Warning)
            ids.push_back(finding.id);
    return ids;
}

/// One without an id if there is none.
Finding found(const MadeUpRun& run, std::string_view id)
{
    const auto all = findingsOf(run);
    const auto finding = std::ranges::find(all, id, &Finding::id);
    return finding == all.end() ? Finding() : *finding;
}

std::vector<std::string> cureOf(const MadeUpRun& run, std::string_view id)
{
    return editSpecs(editsOf(found(run, id), *run.capture.graphs()[0].graph));
}

TEST(Doctor, FindsNothingInAHealthyRun)
{
    auto run = steadyRun(graphOf("a>b>d a>c>d"));
    EXPECT_THAT(findingsOf(run), IsEmpty());
    run.timeNodes(0, {100, 200, 100, 200});
    EXPECT_THAT(findingsOf(run), IsEmpty());
}

RC_GTEST_PROP(Doctor, WarnsOfNoOrdinaryGraph, (unsigned seed))
{
    RC_ASSERT(warningsOf(steadyRun(RandomCase(seed, *rc::gen::inRange<NodeId>(1, 60), 5).old)).empty());
}

TEST(Doctor, AcceptsTheHabitsOfServers)
{
    // Hundreds of graphs, each launched once as it is made; then requests with pauses, and a cheap update for each
    // launch.
    MadeUpRun run;
    for (int made = 0; made < 300; ++made)
        run.launch(run.instantiate(graphOf("a>b"), 1 + made * 0.1, 50'000'000), 1 + made * 0.1, 1.05 + made * 0.1, 1);
    for (int request = 0; request < 4; ++request)
        run.launch(7, 32 + 10 * request, 37 + 10 * request, 10);
    for (int step = 0; step < 4000; ++step)
        run.update(7, 32 + step * 0.008);
    run.failUpdate(7, 40, graphOf("a>b>c"), {2, {}});
    run.end(75);
    EXPECT_THAT(warningsOf(run), IsEmpty());
    const auto chain = found(run, "chain");
    EXPECT_EQ(chain.graph, 7);
    EXPECT_EQ(chain.alsoIn.size(), 299);
}

TEST(Doctor, SilenceIsAWarningOnlyIfTheProgramWorkedOnWithItsGraphsAtHand)
{
    MadeUpRun run;
    run.launch(run.instantiate(graphOf("a"), 1), 1, 3);
    auto stopped = run;
    stopped.capture.add(ProgramEnded{0, SIGINT, true, atSecond(30)});
    auto finished = run;
    finished.capture.add(GraphDestroyed{0, atSecond(3.1)});
    finished.end(30);
    auto slowToEnd = run;
    slowToEnd.end(10);
    run.end(30);
    EXPECT_THAT(warningsOf(run), ElementsAre("replay-stopped"));
    for (const auto* healthy : {&stopped, &finished, &slowToEnd}) {
        EXPECT_EQ(found(*healthy, "replay-stopped").message, "Launches stopped at 3.0 s");
        EXPECT_THAT(warningsOf(*healthy), IsEmpty());
    }
}

TEST(Doctor, FindsChurnHoweverShortTheRun)
{
    MadeUpRun run;
    for (int step = 0; step < 30; ++step) {
        const auto id = run.instantiate(graphOf("a"), 1 + step * 0.001);
        run.capture.add(Launches{id, 1, {}, atSecond(1.05)});
        run.capture.add(GraphDestroyed{id, atSecond(1.0005 + step * 0.001)});
    }
    EXPECT_THAT(warningsOf(run), ElementsAre("instantiation-churn"));
}

TEST(Doctor, FindsACriticalPathAtLowPriority)
{
    auto graph = graphOf("first>slow>last first>quick>last last>tail");
    graph.flags = cuda_flag::nodePriority;
    graph.nodes[3].attributes[Attribute::Priority] = {-2};
    auto run = steadyRun(graph);
    run.timeNodes(0, {10, 900, 10, 100, 10});
    EXPECT_THAT(warningsOf(run), ElementsAre("critical-path-priority"));
    EXPECT_THAT(cureOf(run, "critical-path-priority"), ElementsAre("1:priority=-3"));

    graph.nodes[1].attributes[Attribute::Priority] = {-3};
    auto cured = steadyRun(graph);
    cured.timeNodes(0, {10, 900, 10, 100, 10});
    EXPECT_EQ(found(cured, "critical-path-priority").id, "");
}

TEST(Doctor, LooksForRivalsInChildGraphsButNotInOtherBodies)
{
    auto graph = graphOf("holder a>b c");
    graph.nodes[0] = nodeOfKind(NodeKind::ChildGraph);
    for (const NodeId node : {1, 2, 3})
        graph.nodes[node].parent = 0;
    EXPECT_THAT(found(steadyRun(graph), "branch-order").nodes, ElementsAre(1, 2));
    graph.nodes[0].kind = NodeKind::Conditional;
    graph.nodes[3].body = 1;
    EXPECT_EQ(found(steadyRun(graph), "branch-order").id, "");
}

TEST(Doctor, FindsKernelsThatCannotFillTheDevice)
{
    auto graph = graphOf("a>b>c");
    graph.nodes[1].kernel.grid = {4, 2, 1};
    auto run = steadyRun(graph);
    EXPECT_THAT(found(run, "small-kernel").evidence, HasSubstr("for 100 multiprocessors: node 1 (b)"));
    run.timeNodes(0, {10, 500, 10});
    EXPECT_THAT(warningsOf(run), ElementsAre("small-kernel"));
}

#if GRAPHTUNE_WITH_CUDA
TEST(Doctor, FindsKernelsLimitedBySharedMemory)
{
    auto graph = graphOf("a>b");
    for (auto& node : graph.nodes) {
        node.kernel = {};
        node.kernel.grid = {4096, 1, 1};
        node.kernel.block = {128, 1, 1};
        node.kernel.dynamicSharedBytes = 40'000;
        node.kernel.staticSharedBytes = 0;
        node.kernel.registers = 32;
    }
    graph.nodes[1].attributes[Attribute::Carveout] = {25};
    const auto run = steadyRun(graph);
    EXPECT_THAT(found(run, "shared-memory-limit").nodes, ElementsAre(0));
    EXPECT_THAT(cureOf(run, "carveout-limit"), ElementsAre("1:carveout=100"));
}
#endif

TEST(Doctor, AWindowMustFitTheSetAsideAtItsHitRatio)
{
    auto graph = graphOf("a>b");
    graph.nodes[0].attributes[Attribute::AccessWindow] = AccessWindow{.bytes = 4 << 20, .hitPercent = 25}.value();
    graph.nodes[1].attributes[Attribute::AccessWindow] = AccessWindow{.bytes = 4 << 20}.value();
    const auto run = steadyRun(graph);
    EXPECT_THAT(found(run, "window-exceeds-set-aside").evidence,
                HasSubstr("4 MiB, on node 1 (b). The set-aside was 1 MiB"));
    EXPECT_THAT(cureOf(run, "window-exceeds-set-aside"), ElementsAre("1:window=none"));
}

TEST(Doctor, FindsHostNodesAndCopiesOnlyOnTheCriticalPath)
{
    auto run = steadyRun(graphOf("a>host>copy>b a>host2 a>copy2"));
    EXPECT_THAT(found(run, "host-on-critical-path").nodes, ElementsAre(1));
    EXPECT_THAT(found(run, "copy-on-critical-path").nodes, ElementsAre(2));
    run.timeNodes(0, {100, 0, 300, 100, 0, 10});
    EXPECT_THAT(warningsOf(run), ElementsAre("host-on-critical-path", "copy-on-critical-path"));
}

TEST(Doctor, FindsRunsOfTinyKernels)
{
    auto run = steadyRun(graphOf("a>b>big>c>d>e>f>g>h>i>j"));
    run.timeNodes(0, {2, 2, 10, 2, 2, 2, 2, 2, 2, 2, 2});
    EXPECT_THAT(found(run, "tiny-kernels").nodes, ElementsAre(3, 4, 5, 6, 7, 8, 9, 10));
}

TEST(Doctor, FindsUpdatesThatCostMuchOrKeepFailing)
{
    MadeUpRun run;
    run.launch(run.instantiate(graphOf("a>b"), 0.1), 0.1, 2.1, 5);
    for (int step = 0; step < 200; ++step)
        run.update(0, 0.1 + step * 0.01, {}, 4'000'000);
    for (int step = 0; step < 3; ++step)
        run.failUpdate(0, 1 + step * 0.1, graphOf("a>fill"), {3, 1});
    run.end(2.2);
    EXPECT_THAT(warningsOf(run), ElementsAre("update-failing", "update-churn"));
    EXPECT_THAT(found(run, "update-failing").evidence, HasSubstr("the kind was kernel and is now fill"));
}

RC_GTEST_PROP(Health, KeepsEveryEventHoweverItIsRead, (unsigned seed))
{
    std::mt19937 random(seed);
    MadeUpRun run;
    Health health;
    double now = 0.1;
    for (int step = 0; step < 20; ++step) {
        const auto id = run.instantiate(graphOf("a"), now);
        run.launch(random() % (id + 1), now, now + 0.3, 1 + random() % 9);
        run.update(id, now, {static_cast<int>(random() % 3), {}});
        now += 0.3 + static_cast<double>(random() % 1000) / 10;
        if (random() % 3 == 0)
            health.catchUp(run.capture, atSecond(now));
    }
    health.catchUp(run.capture);
    Activity drawn;
    for (const auto& step : health.timeline())
        drawn += step;
    double launches = 0;
    for (const auto& graph : run.capture.graphs())
        launches += static_cast<double>(graph.launches);
    RC_ASSERT(health.timeline().size() <= 400U);
    for (const auto& sum : {drawn, health.total()}) {
        RC_ASSERT(std::abs(sum.launches.count - launches) < 1e-6);
        RC_ASSERT(std::abs(sum.launches.nanoseconds / launches - 500'000) < 1e-3);
        RC_ASSERT(sum.instantiations.count == 20);
        RC_ASSERT(sum.allUpdates().nanoseconds == 20 * 20'000);
    }
}

} // namespace
} // namespace graphtune::test
