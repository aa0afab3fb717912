#include "core/formats/open_file.h"
#include "core/model/labels.h"
#include "tests/opencl/on_pocl.h"

#include <csignal>

namespace graphtune::test {
namespace {

class Variants : public OnPocl {};

TEST_P(Variants, ALaunchThatIsTimedNodeByNodeGivesTheSameResult)
{
    for (const auto* scenario : {"plain", "exclusive"}) {
        LiveRun run(program(scenario));
        run.apply({"add:work-group=64"});
        run.session().timeNodes(0, 20);
        run.waitUntil([&] { return run.graph().nodeTimes.size() == 20 || !run.capture().notes().empty(); });
        ASSERT_THAT(run.capture().notes(), IsEmpty());
        run.waitForLaunches(20);
        EXPECT_THAT(run.finish(), HasSubstr("correct"));
        for (const auto& times : run.graph().nodeTimes) {
            std::vector<NodeId> nodes;
            std::ranges::transform(times.spans, std::back_inserter(nodes), &NodeSpan::node);
            EXPECT_THAT(nodes, ElementsAre(0, 1, 2, 4, 5));
            EXPECT_TRUE(std::ranges::none_of(run.graph().samples, [&](const Sample& sample) {
                return sample.launch == times.launch && sample.counted;
            }));
        }
    }
}

TEST_P(Variants, AVariantDoesWhatTheProgramsOwnBufferDoes)
{
    for (const auto* scenario : {"plain", "exclusive"}) {
        LiveRun run(program(scenario));
        const auto outcome = run.apply({"add:work-group=64"});
        const auto device = run.graph().graph->device.value_or(Device());
        EXPECT_EQ(outcome.route, device.updatesInPlace ? Route::UpdatedInPlace : Route::InstantiatedAfresh)
            << outcome.routeNote;
        EXPECT_EQ(outcome.result.has_value(), device.updatesInPlace);
        EXPECT_EQ(outcome.check, Check::Confirmed) << outcome.checkNote;
        run.waitUntil([&] { return run.lastTrial().comparison.estimate().pairs >= 100; });
        EXPECT_EQ(run.apply({"add:work-group=auto"}).route, Route::InstantiatedAfresh);
        run.waitUntil([&] { return run.lastTrial().comparison.estimate().pairs >= 20; });
        // PoCL 3.1 gives both commands the argument that was set last.
        EXPECT_EQ(run.finish(),
                  fmt::format("first {}\ncorrect, sizes 16\n", device.driver.starts_with("PoCL 3.") ? 20'007 : 108));
    }
}

TEST_P(Variants, AnInOrderBufferIsAChainAndAnEditReachesTheLaunch)
{
    LiveRun run(program("plain"));
    EXPECT_THAT(errorOf([&] { run.apply({"report_size:work-group=128"}); }),
                HasSubstr("uses local or group ids or sizes"));
    run.apply({"report_size:work-group=128"}, true);
    run.waitForLaunches(10);
    EXPECT_THAT(run.finish(), HasSubstr(fmt::format("correct, sizes {}", 16 | 128)));

    const auto& graph = *run.graph().graph;
    std::vector<std::string> titles;
    std::ranges::transform(graph.nodes, std::back_inserter(titles), nodeTitle);
    EXPECT_THAT(titles, ElementsAre("Fill", "add", "add", "Barrier", "Copy", "report_size"));
    EXPECT_EQ(graph.edges, (std::vector<Edge>{{0, 1}, {1, 2}, {2, 3}, {3, 4}, {4, 5}}));
}

TEST_P(Variants, TheVariantsFirstLaunchIsNotCountedAndArmsFollowTheSeed)
{
    LiveRun run(program("plain"));
    run.apply({"add:work-group=32"});
    run.waitUntil([&] { return run.lastTrial().comparison.estimate().pairs >= 20; });
    const auto& trial = run.lastTrial().start;
    for (const auto& sample : run.graph().samples) {
        const auto planned = sample.launch >= trial.launch ? trial.schedule.armOf(sample.launch) : Arm::Original;
        EXPECT_EQ(sample.arm, planned) << sample.launch;
    }
    auto first = trial.launch;
    while (trial.schedule.armOf(first) != Arm::Variant)
        ++first;
    EXPECT_TRUE(std::ranges::none_of(run.graph().samples,
                                     [&](const Sample& sample) { return sample.launch == first && sample.counted; }));
}

TEST_P(Variants, ACaptureIsSavedAsItArrivesAndOpensWithItsEditsAndTimings)
{
    LiveRun run(program("plain"), file);
    run.apply({"add:work-group=64"});
    Progress progress;
    run.waitUntil([&] {
        const auto saved = openFile(file, progress);
        return !saved.graphs().empty() && saved.graphs()[0].ranking().size() == 1;
    });
    run.session().signal(SIGKILL);
    run.waitUntil([&] { return run.capture().ending().has_value(); });

    const auto saved = openFile(file, progress);
    const auto& graph = saved.graphs().at(0);
    EXPECT_EQ(*graph.graph, *run.graph().graph);
    EXPECT_EQ(graph.samples, run.graph().samples);
    EXPECT_EQ(graph.trials.at(0).start.edits, run.lastTrial().start.edits);
    EXPECT_EQ(graph.trials.at(0).start.outcome, run.lastTrial().start.outcome);
    EXPECT_EQ(graph.trials.at(0).comparison.estimate().speedup, run.lastTrial().comparison.estimate().speedup);
    EXPECT_THAT(saved.endingProblem(), HasSubstr("was ended by signal 9"));
}

INSTANTIATE_TEST_SUITE_P(OpenCl, Variants, testing::Values("system", "5.0", "7.1"));

class OnMutablePocl : public OnPocl {};

TEST_P(OnMutablePocl, AVariantFollowsTheProgramsOwnUpdates)
{
    LiveRun run(program("mutable"));
    EXPECT_EQ(run.apply({"add:work-group=64"}).route, Route::UpdatedInPlace);
    run.session().signal(SIGUSR1);
    run.waitUntil([&] { return run.graph().updates.size() > 300; });
    EXPECT_FALSE(run.lastTrial().end);
    EXPECT_THAT(run.finish(), HasSubstr("correct"));
    EXPECT_GT(std::ranges::count_if(run.graph().samples,
                                    [&](const Sample& sample) {
                                        return sample.arm == Arm::Variant &&
                                               sample.launch > run.graph().updates[0].launch;
                                    }),
              50);
}

TEST_P(OnMutablePocl, AVendorsCommandIsShownAndBlocksEdits)
{
    LiveRun run(program("vendor-command"));
    EXPECT_THAT(run.apply({"add:work-group=64"}).routeNote, Because(Cause::UnknownCommand));
    EXPECT_EQ(run.graph().graph->nodes.back().kind, NodeKind::Unknown);
    EXPECT_THAT(run.finish(), HasSubstr("correct"));
}

INSTANTIATE_TEST_SUITE_P(OpenCl, OnMutablePocl, testing::Values("7.1"));

} // namespace
} // namespace graphtune::test
