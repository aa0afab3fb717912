#include "tests/live/live.h"

namespace graphtune::test {
namespace {

class Ranks : public Live {
protected:
    static bool hasMpi() { return runToEnd({.command = {"sh", "-c", "command -v mpirun.openmpi"}}).status == 0; }

    /// Only on this machine, and with no network but loopback.
    static Words mpirun(const Words& program)
    {
        return joined({"mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "--mca",
                       "oob_tcp_if_include", "lo", "-n", "3"},
                      program);
    }

    static Words withSlowRankOne(const Words& program)
    {
        return joined(
            {"sh", "-c", R"([ "${RANK:-$OMPI_COMM_WORLD_RANK}" != 1 ] || export STANDIN_SLOW=1; exec "$@")", "sh"},
            program);
    }

    static std::multiset<int> ranksIn(const std::string& report)
    {
        std::multiset<int> ranks;
        for (const auto graphs = Json::parse(report)["graphs"]; const auto& graph : graphs) {
            ranks.insert(graph["rank"].get<int>());
            EXPECT_EQ(graph["group"], 1);
            EXPECT_EQ(graph["launches"], 40);
        }
        return ranks;
    }
};

TEST_F(Ranks, ChildrenAreFollowedThroughForkAndExec)
{
    const auto finished = graphtune(joined(
        {"capture", "--json", "-o", file, "--", "sh", "-c",
         R"(export WORLD_SIZE=3; RANK=2 "$@" & (RANK=1 sh -c '"$@"; true' sh "$@") & wait; RANK=0 exec "$@")", "sh"},
        withSlowRankOne(graphProgram({"cuda", "updating", "40"}))));
    EXPECT_THAT(ranksIn(finished.output), ElementsAre(0, 1, 2));
    const auto text = graphtune({"info", file}).output;
    EXPECT_THAT(text, HasSubstr("3 identical graphs in 3 processes"));
    EXPECT_THAT(text, testing::ContainsRegex("The slowest is rank 1, at .* 1\\.(49|50|51)×"));
}

TEST_F(Ranks, MpirunUnderOneCaptureGivesARankColumn)
{
    if (!hasMpi())
        GTEST_SKIP() << "Open MPI is not installed";
    const auto finished =
        graphtune(joined({"capture", "--json", "-o", file, "--"}, mpirun({demo, "--opencl", "--frames", "40"})));
    EXPECT_EQ(finished.status, 0) << finished.errors;
    EXPECT_THAT(ranksIn(finished.output), ElementsAre(0, 1, 2));
}

TEST_F(Ranks, ACapturePerRankGivesFilesThatOpenTogether)
{
    if (!hasMpi())
        GTEST_SKIP() << "Open MPI is not installed";
    const auto finished =
        runToEnd({.command = mpirun(joined({cli, "capture", "-o", file, "--"},
                                           withSlowRankOne(graphProgram({"cuda", "updating", "40"}))))});
    ASSERT_EQ(finished.status, 0) << finished.errors;
    EXPECT_FALSE(std::filesystem::exists(file));
    const Words files{sandbox.path("run.rank2.graphtune"), sandbox.path("run.rank0.graphtune"),
                      sandbox.path("run.rank1.graphtune")};
    EXPECT_THAT(ranksIn(graphtune(joined({"info", "--json"}, files)).output), ElementsAre(0, 1, 2));
    EXPECT_THAT(graphtune(joined({"info"}, files)).output, HasSubstr("The slowest is rank 1"));
    expectError(graphtune({"info", files[0], files[0]}), "not different ranks of one job");
}

TEST_F(Ranks, AnEditGoesToAllRanksWhichChooseTheirArmsAlike)
{
    if (!hasMpi())
        GTEST_SKIP() << "Open MPI is not installed";
    LiveRun run(mpirun(graphProgram({"cuda", "updating"})));
    const auto& graphs = run.capture().graphs();
    run.waitUntil([&] { return graphs.size() == 3; });
    run.send({0, 1, 2}, {{{3, Attribute::Carveout}, {75}}});
    run.waitUntil([&] {
        return std::ranges::all_of(graphs, [](const auto& graph) {
            return !graph.trials.empty() && graph.trials[0].comparison.estimate().verdict == Verdict::Faster;
        });
    });
    for (const auto& graph : graphs)
        EXPECT_EQ(graph.trials[0].start.schedule, graphs[0].trials[0].start.schedule);
    run.finish();
}

TEST_F(Ranks, TheCommandLineEditsEveryRank)
{
    OutputFile output;
    Process host(
        {.command = joined({cli, "apply", "--json", "--all-ranks", "--launches", "2000", "--set", "3:carveout=75", "--",
                            "sh", "-c", R"(export WORLD_SIZE=2; RANK=0 "$@" & RANK=1 "$@"; wait)", "sh"},
                           graphProgram({"cuda", "updating"})),
         .output = output.descriptor(),
         .detached = true});
    std::string report;
    EXPECT_TRUE(eventually([&] { return (report += output.readNew()).ends_with("\n}\n"); }));
    host.end(SIGKILL);
    const auto ranks = Json::parse(report)["ranks"];
    ASSERT_EQ(ranks.size(), 2);
    EXPECT_NE(ranks[0]["rank"], ranks[1]["rank"]);
    EXPECT_EQ(ranks[1]["verdict"], "faster");
}

TEST_F(Ranks, ABatchScriptIsNotARankButAStepIs)
{
    sandbox.set("SLURM_PROCID", "0");
    sandbox.set("SLURM_NTASKS", "8");
    graphtune({"capture", "-o", file, "--", "true"});
    EXPECT_TRUE(std::filesystem::exists(file));
    sandbox.set("SLURM_STEP_NUM_TASKS", "8");
    graphtune({"capture", "-o", file, "--", "true"});
    EXPECT_TRUE(std::filesystem::exists(sandbox.path("run.rank0.graphtune")));
}

} // namespace
} // namespace graphtune::test
