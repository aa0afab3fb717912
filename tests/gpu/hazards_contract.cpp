// Programs in which an edit or a clone could do harm: on the stand-in, and on a real GPU as part of the GPU checks.

#include "tests/support/checks.h"
#include "tests/support/live_run.h"

#include <csignal>

namespace graphtune::test {
namespace {

class AgentHazards : public testing::Test {
protected:
    void TearDown() override
    {
        EXPECT_THAT(m_sandbox.logged("violation"), IsEmpty());
        EXPECT_THAT(m_sandbox.logged("unordered"), IsEmpty());
    }

    static SessionOptions running(std::vector<std::string> scenario)
    {
        scenario.insert(scenario.begin(), {shippedFile("tests/graph-program"), "cuda"});
        return {.process = {.command = std::move(scenario)}};
    }

    static void interrupt(LiveRun& run)
    {
        run.session().signal(SIGUSR1);
        run.waitUntil([&] { return run.output().contains("interrupted"); });
        run.waitForLaunches(300);
    }

    static std::string refusalOf(LiveRun& run, const std::string& edit)
    {
        return errorOf([&] { run.apply({edit}); });
    }

    Sandbox m_sandbox;
};

TEST_F(AgentHazards, AWaitOnMemoryCouplesTheGraph)
{
    LiveRun run(running({"hazard", "memory-wait"}));
    for (const auto* edit : {"advance:priority=-1", "advance:carveout=100"})
        EXPECT_THAT(refusalOf(run, edit), HasSubstr("can wait for work that the scheduler does not see"));
    EXPECT_EQ(run.finish(), "correct\n");
}

TEST_F(AgentHazards, SharedMemoryCouplesTheGraphsThatComeLater)
{
    LiveRun run(running({"shared-first"}));
    for (const auto* edit : {"2:priority=-1", "2:order=-1", "2:carveout=100"})
        EXPECT_THAT(refusalOf(run, edit), HasSubstr("shares memory"));
    EXPECT_EQ(run.finish(), "correct\n");
}

TEST_F(AgentHazards, SharingEndsAnEditUnlessItWasConfirmed)
{
    for (const bool confirmed : {false, true}) {
        LiveRun run(running({"interrupted", "ipc"}));
        ASSERT_EQ(run.apply({"2:priority=-1"}, confirmed).route, Route::InstantiatedAfresh);
        interrupt(run);
        EXPECT_EQ(run.lastTrial().end.value_or(TrialEnded()).reason.cause == Cause::SharingBegan, !confirmed);
        EXPECT_THAT(refusalOf(run, "2:priority=-2"), HasSubstr("shares memory"));
        EXPECT_EQ(run.finish(), "interrupted\ncorrect\n");
    }
}

TEST_F(AgentHazards, SharingWithdrawsARecipe)
{
    for (const auto* between : {"", "sets", "updates"}) {
        std::filesystem::remove(m_sandbox.path("driver.log"));
        auto options = running({"interrupted", "ipc", between});
        options.recipe.rules.emplace_back().edits = {{"*advance*", {2}, Attribute::Priority, {-2}},
                                                     {"*advance*", {3}, Attribute::Carveout, {75}}};
        LiveRun run(options);
        run.waitForLaunches(20);
        interrupt(run);
        EXPECT_EQ(run.finish(), "interrupted\ncorrect\n");
        EXPECT_THAT(run.capture().notes(), ElementsAre(Because(Cause::RecipeWithdrawn)));
        EXPECT_THAT(m_sandbox.logged("unordered"), IsEmpty());
        bool isShared = false;
        std::size_t wrong = 0;
        for (const auto& line : m_sandbox.logged("")) {
            isShared |= line == "share";
            wrong += line.starts_with("launch") && (line.contains("p-2") || line.contains("c75")) == isShared ? 1 : 0;
        }
        EXPECT_EQ(wrong, 0) << between;
    }
}

TEST_F(AgentHazards, ACarveoutMustKeepAsManyBlocksResident)
{
    LiveRun run(running({"interrupted", "more-shared-memory", "updates"}));
    run.waitForLaunches(1);
    if (run.graph().graph->device->multiprocessors->reservedSharedBytesPerBlock == 0)
        GTEST_SKIP() << "On this GPU a block can do without shared memory";
    EXPECT_THAT(refusalOf(run, "3:carveout=0"), HasSubstr("A multiprocessor would hold"));
    ASSERT_EQ(run.apply({"3:carveout=75"}).route, Route::InstantiatedAfresh);
    interrupt(run);
    EXPECT_THAT(run.lastTrial().end.value_or(TrialEnded()).reason, Says("more shared memory"));
    EXPECT_EQ(run.finish(), "interrupted\ncorrect\n");
}

TEST_F(AgentHazards, NoCloneDelaysAUserObjectsRelease)
{
    auto captureOnly = running({"hazard", "user-objects"});
    captureOnly.editable = false;
    LiveRun watched(captureOnly);
    watched.waitForLaunches(300);
    EXPECT_EQ(watched.finish(), "correct\n");
}

TEST_F(AgentHazards, NoVariantDelaysAUserObjectsRelease)
{
    LiveRun run(running({"hazard", "user-objects"}));
    ASSERT_EQ(run.apply({"0:priority=-1"}).route, Route::InstantiatedAfresh);
    run.waitUntil([&] { return run.lastTrial().comparison.estimate().pairs >= 100; });
    EXPECT_EQ(run.finish(), "correct\n");
}

TEST_F(AgentHazards, AReplacedChildGraphIsNotReadAgain)
{
    LiveRun run(running({"hazard", "child-graph"}));
    EXPECT_EQ(run.apply({"0:priority=-1"}).route, Route::AtNextStart);
    EXPECT_EQ(run.finish(), "correct\n");
}

TEST_F(AgentHazards, AGraphStaysEditableWhenAnotherModuleIsUnloaded)
{
    LiveRun run(running({"interrupted", "unload-another"}));
    run.waitForLaunches(1);
    interrupt(run);
    EXPECT_EQ(run.apply({"2:priority=-1"}).route, Route::InstantiatedAfresh);
    EXPECT_EQ(run.finish(), "interrupted\ncorrect\n");
}

} // namespace
} // namespace graphtune::test
