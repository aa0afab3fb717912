// Programs that change their own graphs, on CUDA and on HIP: on the stand-ins, and on real GPUs in the GPU checks.

#include "tests/support/checks.h"
#include "tests/support/random_edits.h"

#include <csignal>

namespace graphtune::test {
namespace {

class ChangesContract : public testing::TestWithParam<std::string> {
protected:
    ChangesContract()
    {
        if (isHip() && !onRealGpu())
            m_sandbox.useHip();
    }

    void SetUp() override
    {
        if (isHip() && !onRealGpu() && !Sandbox::hasHip())
            GTEST_SKIP() << "The HIP stand-in needs HIP's headers";
    }

    void TearDown() override
    {
        EXPECT_THAT(m_sandbox.logged("violation"), IsEmpty());
        EXPECT_THAT(m_sandbox.logged("unordered"), IsEmpty());
    }

    static bool isHip() { return GetParam() == "hip"; }
    static std::string edit() { return isHip() ? "2:order=-1" : "2:priority=-2"; }

    static std::vector<std::string> program(std::vector<std::string> arguments)
    {
        arguments.insert(arguments.begin(), {shippedFile("tests/graph-program"), GetParam()});
        return arguments;
    }

    Sandbox m_sandbox;
};

TEST_P(ChangesContract, WhatIsLaunchedAlwaysHasTheLatestParametersExactlyOnce)
{
    for (const int seed : {1, 2, 3, 4}) {
        m_sandbox.set("STANDIN_HIP", seed % 2 == 0 ? "700" : seed == 1 ? "603" : "601");
        LiveRun run(program({"mixed", std::to_string(seed)}));
        const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(50);
        editAtRandom(run, seed, [&] {
            return variantLaunches(run.capture()) >= 500 || std::chrono::steady_clock::now() > deadline;
        });
        EXPECT_EQ(run.finish(), "correct\n") << "seed " << seed << ". " << run.capture().endingProblem();
        EXPECT_GE(variantLaunches(run.capture()), 500);
    }
}

TEST_P(ChangesContract, AVariantFollowsAnUpdateAtEveryLaunch)
{
    LiveRun run(program({"updating"}));
    for (const auto& each : {edit(), std::string("1:order=1")}) {
        const auto outcome = run.apply({each});
        ASSERT_EQ(outcome.route, Route::InstantiatedAfresh) << outcome.routeNote;
        run.waitUntil([&] { return run.lastTrial().comparison.estimate().pairs >= 100 || run.lastTrial().end; });
        EXPECT_FALSE(run.lastTrial().end) << run.lastTrial().end->reason;
    }
    EXPECT_EQ(run.finish(), "correct\n");
    EXPECT_EQ(run.graph().updates.size(), run.graph().launches);
    EXPECT_EQ(run.graph().updates.back().result, UpdateResult());
    EXPECT_EQ(run.graph().updates.back().launch, run.graph().launches - 1);
}

TEST_P(ChangesContract, AFailedUpdateKeepsBothGraphsAndDropsTheVariant)
{
    LiveRun run(program({"updating"}));
    run.apply({edit()});
    run.session().signal(SIGUSR1);
    run.waitUntil([&] { return run.capture().graphs().size() == 2 && run.graph().destroyedAt; });
    EXPECT_EQ(run.finish(), "correct\n");
    ASSERT_EQ(run.graph().failures.size(), 1);
    const auto& failure = run.graph().failures[0];
    EXPECT_EQ(failure.update.result.code, cuda_update::topologyChanged);
    EXPECT_EQ(failure.update, run.graph().updates.back());
    EXPECT_EQ(failure.lastGood->nodes.size(), 4);
    EXPECT_EQ(failure.refused->nodes.size(), 5);
    EXPECT_THAT(run.lastTrial().end.value_or(TrialEnded()).reason, Because(Cause::OwnUpdateFailed));
}

TEST_P(ChangesContract, NodesAreTimedOnRequestAndNeverCompared)
{
    LiveRun run(program({"updating"}));
    run.apply({edit()});
    run.session().timeNodes(0, 2);
    run.waitUntil([&] { return run.graph().nodeTimes.size() == 2 || !run.capture().notes().empty(); });
    ASSERT_THAT(run.capture().notes(), IsEmpty());
    EXPECT_EQ(run.finish(), "correct\n");
    for (const auto& times : run.graph().nodeTimes) {
        std::map<NodeId, NodeSpan> spans;
        for (const auto& span : times.spans)
            spans[span.node] = span;
        ASSERT_EQ(spans.size(), 4);
        EXPECT_GE(spans[3].start, spans[0].start + spans[0].nanoseconds);
        EXPECT_GT(spans[3].nanoseconds, 0);
        EXPECT_FALSE(std::ranges::find(run.graph().samples, times.launch, &Sample::launch)->counted);
    }
}

TEST_P(ChangesContract, AForkInMidLaunchHarmsNeitherSide)
{
    if (onRealGpu())
        GTEST_SKIP() << "A real driver may hang a forked child by itself";
    LiveRun run(program({"forking"}));
    run.apply({edit()});
    run.waitUntil([&] { return run.lastTrial().comparison.estimate().pairs >= 1000; });
    EXPECT_EQ(run.finish(), "correct\n");
    EXPECT_EQ(run.capture().graphs().size(), 1);
}

INSTANTIATE_TEST_SUITE_P(Agent, ChangesContract, testing::Values("cuda"), [](const auto&) { return "cuda"; });
INSTANTIATE_TEST_SUITE_P(Hip, ChangesContract, testing::Values("hip"), [](const auto&) { return "hip"; });

} // namespace
} // namespace graphtune::test
