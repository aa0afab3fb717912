#include "tests/e2e/cli.h"

#include <csignal>

namespace graphtune::test {
namespace {

TEST_F(Cli, CapturesTheDemoWithoutChangingItsOutput)
{
    const auto alone = runToEnd({.command = {demo, "--opencl", "--frames", "50"}});
    const auto watched = graphtune({"capture", "--json", "-o", file, "--", demo, "--opencl", "--frames", "50"});
    EXPECT_EQ(watched.status, 0);
    EXPECT_THAT(alone.output, HasSubstr("50 frames"));
    EXPECT_THAT(watched.errors, HasSubstr(std::string(split(alone.output, "\n").back())));
    const auto graph = Json::parse(graphtune({"info", "--json", file}).output).at("graphs").at(0);
    EXPECT_EQ(graph, Json::parse(watched.output).at("graphs").at(0));
    EXPECT_EQ(graph["nodes"], 10);
    EXPECT_EQ(graph["edges"], 11);
    EXPECT_EQ(graph["kernels"], 9);
    EXPECT_EQ(graph["launches"], 50);
}

TEST_F(Cli, TheDemoReportsResultRouteCheckAndVerdict)
{
    const auto finished = graphtune({"demo", "--json", "--launches", "100", "-o", file, "--", "--opencl"});
    ASSERT_EQ(finished.status, 0) << finished.errors;
    const auto report = Json::parse(finished.output);
    EXPECT_EQ(report["check"], "confirmed by read-back");
    EXPECT_EQ(report["edits"].size(), 6);
    EXPECT_GE(report["pairs"], 30);
    EXPECT_LE(report["interval"][0], report["speedup"]);
    EXPECT_THAT(finished.errors, HasSubstr("identical to the CPU's result"));
    EXPECT_THAT(graphtune({"info", file}).output, HasSubstr("work-group 256x1 on 6 nodes"));
}

TEST_F(Cli, AnInvalidOrRiskyEditIsRefusedAndTheProgramRunsOn)
{
    for (const auto& [edit, cause] :
         {std::pair("sobel:work-group=48x1", "48 does not divide the global size"),
          std::pair("histogram:work-group=32x8", "--risky"), std::pair("nothing:work-group=8x8", "no such graph")}) {
        const auto finished = graphtune({"apply", "--set", edit, "--", demo, "--opencl", "--frames", "20"});
        EXPECT_EQ(finished.status, 2);
        EXPECT_THAT(finished.errors, HasSubstr(cause));
        EXPECT_THAT(finished.output, HasSubstr("20 frames"));
    }
}

TEST_F(Cli, SaysWhenNoGraphWasLaunchedAndExitsAsTheProgramDid)
{
    const auto quiet = graphtune({"capture", "-o", file, "--", "true"});
    EXPECT_EQ(quiet.status, 0);
    EXPECT_THAT(quiet.errors, HasSubstr("No graph was launched"));
    const auto failed = graphtune({"capture", "-o", file, "--", "sh", "-c", "exit 7"});
    EXPECT_EQ(failed.status, 7);
    EXPECT_THAT(failed.errors, HasSubstr("failed with exit code 7"));
    EXPECT_THAT(graphtune({"capture", "-o", file, "--", demo, "--opencl", "--frames", "0"}).errors,
                HasSubstr("made 1 graph and never ran one"));
}

TEST_F(Cli, SaysWhenTheProgramCrashes)
{
    const auto finished = graphtune({"capture", "-o", file, "--", "sh", "-c", "ulimit -c 0; kill -SEGV $$"});
    EXPECT_EQ(finished.status, -SIGSEGV);
    EXPECT_THAT(finished.errors, HasSubstr("sh crashed with signal 11"));
    EXPECT_THAT(graphtune({"info", file}).errors, HasSubstr("crashed"));
}

TEST_F(Cli, AProgramThatCannotStartLeavesAnEarlierCaptureAlone)
{
    writeFile(file, "precious");
    expectError(graphtune({"capture", "-o", file, "--", "no-such-program"}),
                "Cannot start no-such-program: it is not on the PATH");
    expectError(graphtune({"capture", "-o", file, "--", sample}), "Permission denied");
    EXPECT_EQ(readFile(file), "precious");
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(sandbox.path("")), {}), 1);
}

TEST_F(Cli, TheProgramIsNotStartedIfTheCaptureCannotBeWritten)
{
    expectError(graphtune({"capture", "-o", sandbox.path("missing/run"), "--", "echo", "ran"}), "Cannot write");
    expectError(graphtune({"capture", "-o", sandbox.path(""), "--", "echo", "ran"}), "not a regular file");
}

TEST_F(Cli, ArgumentsArriveIntactAndStayOutOfTheCapture)
{
    sandbox.set("TOKEN", "secret-in-the-environment");
    const auto finished =
        graphtune({"capture", "-o", file, "--", "printf", "%s|", "secret argument", "--json", "--", "$TOKEN", ""});
    EXPECT_EQ(finished.output, "secret argument|--json|--|$TOKEN||");
    EXPECT_THAT(readFile(file), Not(HasSubstr("secret")));
}

TEST_F(Cli, TheUsersOwnPreloadComesFirst)
{
    sandbox.set("LD_PRELOAD", "libm.so.6");
    EXPECT_THAT(graphtune({"capture", "-o", file, "--", "printenv", "LD_PRELOAD"}).output,
                testing::StartsWith("libm.so.6:"));
}

TEST_F(Cli, PassesTerminationOnAndFinishesTheCapture)
{
    const auto finished = graphtune({"capture", "-o", file, "--", "sh", "-c", "kill -TERM $PPID; exec sleep 60"});
    EXPECT_EQ(finished.status, -SIGTERM);
    EXPECT_EQ(Json::parse(graphtune({"info", "--json", file}).output)["signal"], SIGTERM);
}

TEST_F(Cli, OnAFileTheResultIsPredictedAndCanBeSaved)
{
    const auto accepted = Json::parse(graphtune({"apply", "--json", "--set", "attend:priority=-1", sample}).output);
    EXPECT_EQ(accepted["result"], "CU_GRAPH_EXEC_UPDATE_SUCCESS");
    EXPECT_EQ(accepted["predicted"], true);
    EXPECT_EQ(accepted["verdict"], nullptr);
    const auto refused = graphtune({"apply", "--set", "attend:priority=-1", "--set", "project_*:carveout=50",
                                    "--node-priority", "-o", file, sample});
    EXPECT_THAT(refused.output, HasSubstr("Predicted: CU_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED (8)"));
    EXPECT_THAT(graphtune({"info", file}).output, HasSubstr("The error is at node 7 (attend)"));
}

TEST_F(Cli, MistakesNameTheirCause)
{
    expectError(graphtune({}), "Name a command");
    expectError(graphtune({"info", file}), "No such file");
    expectError(graphtune({"info", demo}), "binary");
    expectError(graphtune({"capture", "-o", file}), "after --");
    expectError(graphtune({"capture", "-o", file, "python3"}), "after --");
    expectError(graphtune({"apply", "--set", "priority", sample}), "NODES:ATTRIBUTE=VALUE");
    expectError(graphtune({"apply", "--set", "1:speed=11", sample}), "no attribute \"speed\"");
    expectError(graphtune({"apply", "--set", "1:carveout=101", sample}), "0 to 100");
    expectError(graphtune({"apply", "--set", "1:carveout=1", "--graph", "2", sample}), "holds only 1 graph");
}

TEST_F(Cli, TheManualHoldsTheAttributeTable)
{
    EXPECT_THAT(readFile(GRAPHTUNE_SOURCE "/docs/editing.md"), HasSubstr(graphtune({"attributes"}).output));
}

TEST_F(Cli, RealDumpsGiveTheirListedCounts)
{
    if (samples.empty())
        GTEST_SKIP() << "GRAPHTUNE_SAMPLES is not set";
    for (const auto& [path, notes] : listedSamples("graphs")) {
        const auto graph = Json::parse(graphtune({"info", "--json", "--nodes", path}).output).at("graphs").at(0);
        EXPECT_THAT(notes,
                    HasSubstr(fmt::format(" {} nodes {} edges", graph["nodes"].get<int>(), graph["edges"].get<int>())));
        const std::map<std::string, std::string> keywords{{"kernel", "KERNEL"},
                                                          {"copy", "MEMCPY"},
                                                          {"fill", "MEMSET"},
                                                          {"allocation", "MEM_ALLOC"},
                                                          {"child graph", "CHILD"}};
        std::map<std::string, int> kinds;
        for (const auto& node : graph["nodeList"])
            ++kinds[keywords.at(node["kind"])];
        for (const auto& [keyword, count] : kinds)
            EXPECT_THAT(notes, testing::ContainsRegex(fmt::format("[( ]{} {}", count, keyword)));
    }
}

} // namespace
} // namespace graphtune::test
