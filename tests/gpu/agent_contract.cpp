// The agent on any CUDA driver: these run on the stand-in, and on a real GPU as part of the GPU checks.

#include "core/model/labels.h"
#include "core/model/rules/edit_rules.h"
#include "core/session/calibrator.h"
#include "tests/support/checks.h"
#include "tests/support/live_run.h"

#include <csignal>

namespace graphtune::test {
namespace {

std::vector<std::string> program(const std::string& scenario)
{
    return {shippedFile("tests/cuda-program"), scenario};
}

class AgentContract : public testing::Test {
protected:
    Sandbox m_sandbox;
};

TEST_F(AgentContract, CapturesEveryKindOfNode)
{
    LiveRun run(program("every-kind"));
    run.waitUntil([&] { return run.capture().ending().has_value(); });
    ASSERT_EQ(run.capture().endingProblem(), "") << run.output();
    const auto& graph = *run.graph().graph;
    std::multiset<std::string> nodes;
    for (const auto& node : graph.nodes)
        nodes.insert(fmt::format("{}{}|{}", node.parent ? "inner " : "", nodeTitle(node), nodeSubtitle(node)));
    EXPECT_EQ(nodes,
              (std::multiset<std::string>{"advance|4 blocks of 32", "advance|4 blocks of 32", "Fill|1 KiB",
                                          "Copy|DtoD 64 B", "Host function|", "Empty|", "Event record|", "Event wait|",
                                          "Allocation|2 KiB", "Free|", "Child graph|", "Conditional|IF",
                                          "inner advance|4 blocks of 32", "inner advance|4 blocks of 32"}));
    EXPECT_EQ(graph.edges.size(), 11);
    EXPECT_EQ(std::ranges::count(graph.edges, EdgeKind::Programmatic, &Edge::kind), 1);
    EXPECT_EQ(graph.flags, cuda_flag::autoFree);
    EXPECT_EQ(demangled(graph.nodes[0].name), "test::advance(unsigned int*, unsigned int)");
    EXPECT_GT(graph.nodes[0].kernel.registers, 0);
    EXPECT_EQ(graph.nodes[0].kernel.staticSharedBytes, 0);
    EXPECT_EQ(graph.nodes[0].attributes.at(Attribute::Priority), Value{-1});
    EXPECT_EQ(run.graph().launches, 3);
    EXPECT_EQ(run.graph().samples.size(), 3);
    EXPECT_THAT(run.graph().lockReason, Because(Cause::NoSecondExec));
}

TEST_F(AgentContract, CapturesTheOrderOfANodesDependencies)
{
    LiveRun run(program("join"));
    run.waitUntil([&] { return run.capture().ending().has_value(); });
    EXPECT_EQ(run.graph().graph->edges, (std::vector<Edge>{{1, 2}, {0, 2}}));
}

class EveryScenario : public AgentContract, public testing::WithParamInterface<const char*> {};

TEST_P(EveryScenario, RunsEachLaunchOnceThroughApplyAndRevert)
{
    LiveRun run(program(GetParam()));
    for (const auto* edit : {"advance:priority=-2", "2:priority=-4"}) {
        const auto outcome = run.apply({edit});
        ASSERT_EQ(outcome.route, Route::InstantiatedAfresh) << outcome.routeNote;
        run.waitUntil([&] { return run.lastTrial().comparison.estimate().pairs >= 50; });
    }
    run.revert();
    run.waitForLaunches(20);
    EXPECT_EQ(run.finish(), "correct\n");
}

INSTANTIATE_TEST_SUITE_P(AgentContract, EveryScenario,
                         testing::Values("plain", "node-priority", "two-streams", "per-thread", "capturing"));

TEST_F(AgentContract, APriorityChangeIsRefusedAtItsNodeAndStillTakesEffect)
{
    LiveRun run(program("node-priority"));
    const auto outcome = run.apply({"0:priority=-1"});
    EXPECT_EQ(outcome.result, (UpdateResult{cuda_update::attributesChanged, 0}));
    EXPECT_EQ(outcome.route, Route::InstantiatedAfresh);
    EXPECT_EQ(outcome.check, Check::Confirmed) << outcome.checkNote;
}

TEST_F(AgentContract, EveryAttributeThatTheDeviceHasCanBeApplied)
{
    LiveRun run(program("plain"));
    run.waitForLaunches(1);
    for (const auto* edit : {"0:carveout=50", "0:cluster=2", "0:cluster-policy=spread", "0:cooperative=on",
                             "0:window=param=0,bytes=4096", "0:sync-domain=remote"}) {
        if (!unavailableReason(*run.graph().graph, EditSpec::parse(edit).kind).empty())
            continue;
        const auto outcome = run.apply({edit}, true);
        ASSERT_NE(outcome.route, Route::NotApplied) << edit << ": " << outcome.routeNote;
        run.waitUntil([&] { return run.lastTrial().comparison.estimate().pairs >= 3; });
    }
    EXPECT_EQ(run.finish(), "correct\n");
}

TEST_F(AgentContract, AWindowMustLieInsideTheBufferOfAPointerParameter)
{
    LiveRun run(program("plain"));
    EXPECT_THAT(run.apply({"0:window=param=1,bytes=64"}).routeNote, Says("does not point to device memory"));
    EXPECT_THAT(run.apply({"0:window=param=2,bytes=64"}).routeNote, Says("has no parameter 2"));
    EXPECT_THAT(run.apply({"0:window=param=0,offset=1048570,bytes=64"}).routeNote, Says("runs past its buffer"));
    EXPECT_EQ(run.graph().activeTrial(), nullptr);
}

TEST_F(AgentContract, VariantsGetTheParametersThatTheProgramSets)
{
    LiveRun run(program("set-params"));
    for (const auto* edit : {"advance:priority=-2", "advance:priority=-1"}) {
        run.apply({edit});
        run.session().signal(SIGUSR1);
        run.waitForLaunches(500);
        EXPECT_NE(run.graph().activeTrial(), nullptr);
    }
    EXPECT_EQ(run.finish(), "correct\n");
}

TEST_F(AgentContract, SurvivesTheEndOfItsContext)
{
    LiveRun run(program("reset"));
    run.apply({"advance:priority=-2"});
    run.waitForLaunches(20);
    run.session().signal(SIGUSR1);
    run.waitUntil([&] { return run.capture().ending().has_value(); });
    EXPECT_EQ(run.capture().endingProblem(), "");
    EXPECT_EQ(run.output(), "correct\n");
    EXPECT_THAT(m_sandbox.logged("violation"), IsEmpty());
}

TEST_F(AgentContract, CuptiStartsWithoutHarmToAThreadThatDestroysGraphs)
{
    // Left to itself, the real one crashes about every second time.
    for (int attempt = 0; attempt < (onRealGpu() ? 10 : 1); ++attempt) {
        LiveRun run({shippedFile("tests/graph-program"), "cuda", "churning"});
        run.waitForLaunches(1);
        run.session().timeNodes(0, 1);
        run.waitUntil([&] { return !run.graph().nodeTimes.empty(); });
        EXPECT_EQ(run.finish(), "correct\n");
    }
    EXPECT_THAT(m_sandbox.logged("violation"), IsEmpty());
}

TEST_F(AgentContract, TheCalibrationSeesEveryAttributeThatCuptiReports)
{
    LiveRun run(program("plain"));
    run.waitForLaunches(1);
    const auto& graph = *run.graph().graph;
    const auto calibration = calibrationFor(Backend::Cuda, graph.device.value_or(Device()), {}, {});
    EXPECT_EQ(calibration.failure, "");
    const auto word = [](Reach reach) {
        return reach == Reach::Seen ? "yes" : reach == Reach::Missed ? "no" : "not visible";
    };
    fmt::print("| Attribute | Exec update returned | Reached the exec by update | Reached a fresh exec | Evidence "
               "|\n|---|---|---|---|---|\n");
    for (const auto& [attribute, entry] : calibration.attributes) {
        fmt::print("| {} | {} | {} | {} | {} |\n", describe(attribute).key,
                   entry.updateResult ? resultName(Backend::Cuda, *entry.updateResult) : "not called",
                   word(entry.byUpdate), word(entry.afresh), entry.note);
        EXPECT_TRUE(entry.updateResult.has_value()) << entry.note;
        EXPECT_EQ(entry.afresh, attribute == Attribute::SyncDomain ? Reach::Unknown : Reach::Seen) << entry.note;
    }
}

} // namespace
} // namespace graphtune::test
