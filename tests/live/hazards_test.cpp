// Harm that only the stand-ins can show, or that a real GPU cannot safely be asked to.

#include "core/model/rules/edit_rules.h"
#include "tests/live/live.h"

namespace graphtune::test {
namespace {

class Hazards : public Live {
protected:
    void TearDown() override
    {
        EXPECT_THAT(sandbox.logged("violation"), IsEmpty());
        EXPECT_THAT(sandbox.logged("unordered"), IsEmpty());
    }

    static void signalUntil(LiveRun& run, const char* word)
    {
        run.session().signal(SIGUSR1);
        run.waitUntil([&] { return run.output().contains(word); });
    }

    static void compare(LiveRun& run)
    {
        run.waitUntil([&] { return run.lastTrial().comparison.estimate().pairs >= 20; });
    }

    /// The launches after the program has been interrupted, under a recipe with this edit.
    Words launchesUnder(const RecipeEdit& edit, const Words& program, bool confirmed = false)
    {
        std::filesystem::remove(sandbox.path("driver.log"));
        SessionOptions options{.process = {.command = graphProgram(program)}};
        options.editable = false;
        options.recipeRiskConfirmed = confirmed;
        options.recipe.rules.emplace_back().edits = {edit};
        options.recipe.rules[0].backend = program[0] == "hip" ? Backend::Hip : Backend::Cuda;
        LiveRun run(options);
        run.waitForLaunches(20);
        signalUntil(run, "interrupted");
        const auto before = std::ssize(sandbox.logged("launch "));
        run.waitUntil([&] { return std::ssize(sandbox.logged("launch ")) > before + 50; });
        EXPECT_EQ(run.finish(), "interrupted\ncorrect\n");
        EXPECT_THAT(sandbox.logged("unordered"), IsEmpty());
        const auto launches = sandbox.logged("launch ");
        return {launches.begin() + before, launches.end()};
    }
};

TEST_F(Hazards, EveryWayOfSharingEndsAnEditAndPrivateMemoryDoesNot)
{
    for (const std::string how :
         {"peer", "ipc-open", "ipc-open-looked-up", "export", "import", "multicast", "map-for-peer", "keep-private"}) {
        LiveRun run(graphProgram({"cuda", "interrupted", how}));
        run.apply({"2:priority=-1"});
        signalUntil(run, "interrupted");
        EXPECT_EQ(run.finish(), "interrupted\ncorrect\n");
        const bool shares = how != "keep-private";
        EXPECT_EQ(run.lastTrial().end.value_or(TrialEnded()).reason.cause == Cause::SharingBegan, shares) << how;
        Capture saved;
        for (const auto& record : run.capture().records())
            saved.add(decodeRecord(encode(record)));
        EXPECT_EQ(saved.graphs().at(0).graph.frame().sharesMemory, shares) << how;
    }
}

TEST_F(Hazards, TheTunerTriesNothingInAProcessThatSharesMemory)
{
    const auto finished = graphtune(
        joined({"tune", "--stop", "--launches", "400", "-o", recipe, "--"}, graphProgram({"cuda", "shared-first"})));
    EXPECT_THAT(finished.output + finished.errors, HasSubstr("nothing that can be changed without a risk"));
    EXPECT_EQ(sandbox.logged("instantiate").size(), 1);
}

TEST_F(Hazards, ARecipeOutlastsSharingOnlyIfItIsConfirmed)
{
    const RecipeEdit urgent{"*advance*", {2}, Attribute::Priority, {-2}};
    EXPECT_THAT(launchesUnder(urgent, {"cuda", "interrupted", "ipc", "sets"}), Each(Not(HasSubstr("p-2"))));
    EXPECT_THAT(launchesUnder(urgent, {"cuda", "interrupted", "ipc", "sets"}, true), Each(HasSubstr("p-2")));
    const RecipeEdit early{"*advance*", {2}, BranchOrder(), {-1}};
    EXPECT_THAT(launchesUnder(early, {"cuda", "interrupted", "ipc"}), Each(HasSubstr("exec1")));
}

TEST_F(Hazards, ARecipesCarveoutEndsWhenItsKernelTakesMoreSharedMemory)
{
    for (const auto* between : {"sets", "updates"})
        EXPECT_THAT(launchesUnder({"*advance*", {3}, Attribute::Carveout, {25}},
                                  {"cuda", "interrupted", "more-shared-memory", between}),
                    Each(Not(HasSubstr("c25"))));
}

TEST_F(Hazards, TheEditableNodesGoToTheBusiestAndTheNewestGraphs)
{
    LiveRun run(graphProgram({"cuda", "interrupted", "many"}));
    run.waitForLaunches(500);
    signalUntil(run, "interrupted");
    const auto& graphs = run.capture().graphs();
    run.waitUntil([&] { return graphs.size() == 121; });
    run.waitForLaunches(500);
    for (GraphId id = 0; id < graphs.size(); ++id)
        EXPECT_EQ(graphs[id].lockReason.empty(), id == 0 || id > 21) << id;
    for (const GraphId id : {0, 120}) {
        const auto trial = run.send({id}, {{{0, Attribute::Priority}, {-1}}}, false);
        run.waitUntil([&] { return graphs[id].findTrial(trial) != nullptr; });
        EXPECT_TRUE(graphs[id].findTrial(trial)->applied());
    }
}

TEST_F(Hazards, AFailedUpdateIsReportedWithoutAskingAboutUnloadedKernels)
{
    LiveRun run(graphProgram({"cuda", "hazard", "unloaded-update"}));
    run.waitUntil([&] { return !run.capture().graphs().empty() && !run.graph().failures.empty(); });
    EXPECT_EQ(run.graph().failures[0].lastGood->nodes.at(0).name, "_ZN4test7advanceEPjj");
    EXPECT_EQ(run.finish(), "correct\n");
}

TEST_F(Hazards, AfterAnUnloadAnEditWaitsForALaunch)
{
    LiveRun run(graphProgram({"cuda", "hazard", "unloaded"}));
    const auto& graphs = run.capture().graphs();
    run.waitUntil([&] { return graphs.size() == 2; });
    run.send({0, 1}, {{{0, Attribute::Priority}, {-1}}});
    run.waitUntil([&] { return graphs[1].activeTrial() != nullptr; });
    run.sendRevert(0);
    run.waitUntil([&] { return !graphs[0].trials.empty(); });
    EXPECT_THAT(run.lastTrial().start.outcome.routeNote.text(),
                HasSubstr("called off before the program used the graph again"));
}

TEST_F(Hazards, ABranchOrderTakesNoKernelOutOfItsGreenContext)
{
    LiveRun run(graphProgram({"cuda", "hazard", "green"}));
    EXPECT_THAT(run.apply({"2:order=-1"}).routeNote, Says("green contexts"));
    run.waitForLaunches(50);
    run.apply({"2:priority=-1"});
    compare(run);
    EXPECT_EQ(run.finish(), "correct\n");
    EXPECT_EQ(sandbox.logged("green").size(), sandbox.logged("launch ").size());
}

class HipHazards : public Hazards {
protected:
    void SetUp() override
    {
        if (!Sandbox::hasHip())
            GTEST_SKIP() << "The HIP stand-in needs HIP's headers";
        sandbox.useHip();
    }
};

TEST_F(HipHazards, AStreamThatWasLeftIsNotLookedAtThroughAnEvent)
{
    for (const auto* scenario : {"capture-left-stream", "destroy-left-stream"}) {
        for (const bool goesOn : {false, true}) {
            std::filesystem::remove(sandbox.path("driver.log"));
            LiveRun run(graphProgram({"hip", "hazard", scenario}));
            run.apply({"2:order=-1"});
            compare(run);
            signalUntil(run, "left");
            if (goesOn) {
                run.session().signal(SIGUSR1);
                run.waitForLaunches(500);
            }
            run.revert();
            EXPECT_EQ(run.finish(), "left\ncorrect\n");
            EXPECT_THAT(sandbox.logged("violation"), IsEmpty()) << scenario;
            EXPECT_THAT(sandbox.logged("unordered"), IsEmpty()) << scenario;
        }
    }
}

TEST_F(HipHazards, LaunchesIntoTheLegacyStreamAreTimedAndEdited)
{
    LiveRun run(graphProgram({"hip", "hazard", "legacy-stream"}));
    run.apply({"2:order=-1"});
    compare(run);
    EXPECT_EQ(run.finish(), "correct\n");
}

TEST_F(HipHazards, ACapturedCooperativeLaunchIsKnownForOne)
{
    for (const std::string scenario : {"cooperative", "cooperative=1", "cooperative=0"}) {
        LiveRun run(graphProgram({"hip", "hazard", scenario}));
        run.waitForLaunches(1);
        EXPECT_EQ(risksOf(*run.graph().graph, {{{0, BranchOrder()}, {1}}}).empty(), scenario == "cooperative=0")
            << scenario;
        EXPECT_EQ(run.finish(), "correct\n");
    }
}

TEST_F(HipHazards, UnderAnOrderRecipeEveryNodeKeepsItsNumber)
{
    SessionOptions options{.process = {.command = graphProgram({"hip", "hazard", "fork"})}};
    LiveRun plain(options);
    plain.waitForLaunches(1);
    options.recipe.rules.push_back({Backend::Hip, {}, {}, {}, {}, 0, {{"advance", {2}, BranchOrder(), {-1}}}});
    LiveRun ordered(options);
    ordered.waitForLaunches(1);
    ASSERT_EQ(ordered.graph().recipe.value().problem, Reason());
    EXPECT_EQ(ordered.graph().graph.fingerprint(), plain.graph().graph.fingerprint());
    EXPECT_EQ(ordered.graph().graph->nodes[2].kernel.grid, (Value{3, 1, 1}));
    EXPECT_TRUE(plain.finish() == "correct\n" && ordered.finish() == "correct\n");
}

TEST_F(HipHazards, UnderAnOrderRecipeAVariantFollowsUpdates)
{
    SessionOptions options{.process = {.command = graphProgram({"hip", "updating"})}};
    options.recipe.rules.push_back({Backend::Hip, {}, {}, {}, {}, 0, {{"advance", {2}, BranchOrder(), {-1}}}});
    LiveRun run(options);
    ASSERT_EQ(run.apply({"1:order=-2"}).route, Route::InstantiatedAfresh);
    compare(run);
    EXPECT_EQ(run.finish(), "correct\n");
    EXPECT_EQ(run.graph().graph->edges, (std::vector<Edge>{{0, 1}, {0, 2}, {2, 3}}));
}

TEST_F(HipHazards, SharingWithdrawsAnOrderRecipe)
{
    EXPECT_THAT(launchesUnder({"advance", {2}, BranchOrder(), {-1}}, {"hip", "interrupted", "ipc", "updates"}),
                Each(HasSubstr("exec2")));
}

} // namespace
} // namespace graphtune::test
