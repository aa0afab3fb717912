// A small case for each problem that people have reported with graphs, through the command line.

#include "tests/e2e/cli.h"
#include "tests/explain/runs.h"

#include <csignal>

namespace graphtune::test {
namespace {

class Explain : public Cli {
protected:
    static Json answer(std::vector<std::string> arguments)
    {
        arguments.emplace_back("--json");
        const auto finished = graphtune(arguments);
        EXPECT_EQ(finished.status, 0) << finished.errors;
        return Json::parse(finished.output);
    }

    /// By id.
    static std::map<std::string, Json> doctor(const std::string& path)
    {
        std::map<std::string, Json> findings;
        const auto report = answer({"doctor", path});
        for (const auto& finding : report["findings"])
            findings.emplace(finding["id"], finding);
        return findings;
    }

    std::string said(const MadeUpRun& run, const std::string& id, const char* key)
    {
        return doctor(run.save(file)).at(id).at(key);
    }

    Json diff(const Graph& old, const Graph& fresh)
    {
        return answer({"diff", steadyRun(old).save(file), steadyRun(fresh).save(sandbox.path("new.graphtune"))});
    }

    static std::string text(const Json& json) { return json; }
};

TEST_F(Explain, InactivePrioritiesComeWithAnEditThatSetsTheFlag)
{
    auto graph = graphOf("a>b>d a>c>d");
    graph.nodes[1].attributes[Attribute::Priority] = {-2};
    const auto finding = doctor(steadyRun(graph).save(file)).at("priorities-inactive");
    EXPECT_EQ(finding["message"], "These priorities are inactive");
    EXPECT_EQ(finding["severity"], "warning");
    EXPECT_THAT(text(answer({"apply", "--set", finding["edits"][0], file})["routeNote"]),
                HasSubstr("a new exec with that flag"));
}

TEST_F(Explain, AChangedClusterIsAcceptedButNotApplied)
{
    auto fresh = graphOf("a>b");
    fresh.nodes[1].attributes[Attribute::ClusterDimension] = {2, 1, 1};
    const auto report = diff(graphOf("a>b"), fresh);
    EXPECT_EQ(report["result"], "CU_GRAPH_EXEC_UPDATE_SUCCESS");
    EXPECT_THAT(text(report["warnings"][0]["message"]), HasSubstr("Accepted but not applied: instantiate again"));
}

TEST_F(Explain, AChangedTypeNamesTheNodeAndBothTypes)
{
    const auto report = diff(graphOf("a>fill>b"), graphOf("a>zero>b"));
    EXPECT_EQ(report["result"], "CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED");
    EXPECT_EQ(report["errorNode"], 1);
    EXPECT_EQ(report["changes"].size(), 1);
    EXPECT_EQ(report["changes"][0]["old"], "fill");
    EXPECT_EQ(report["changes"][0]["new"], "kernel");
}

TEST_F(Explain, ALateFailureHasTheLastGoodGraphBesideIt)
{
    MadeUpRun run;
    run.launch(run.instantiate(graphOf("a>b>c"), 0.1), 0.1, 4.1);
    run.failUpdate(0, 4.1, graphOf("a>b>regrow>c"), {2, {}});
    run.end(4.2, 1);
    EXPECT_EQ(said(run, "update-failed", "severity"), "warning");
    const auto report = answer({"diff", file});
    EXPECT_EQ(report["driver"]["result"], report["result"]);
    EXPECT_EQ(report["changes"][0]["title"], "regrow");
    EXPECT_THAT(graphtune({"diff", file}).output, HasSubstr("at 4.1 s, after 4000 launches"));
}

#if GRAPHTUNE_WITH_CUDA
TEST_F(Explain, ARunningProgramsFailedUpdateIsExplained)
{
    for (const std::string backend : {"cuda", "hip"}) {
        if (backend == "hip" && !Sandbox::hasHip())
            continue;
        if (backend == "hip")
            sandbox.useHip();
        LiveRun run({shippedFile("tests/graph-program"), backend, "updating"}, file);
        run.waitForLaunches(20);
        run.session().signal(SIGUSR1);
        run.waitUntil([&] { return !run.graph().failures.empty(); });
        run.finish();
        const auto report = answer({"diff", file});
        EXPECT_EQ(report["summary"], "1 node added") << backend;
        EXPECT_EQ(report["driver"]["result"], report["result"]) << backend;
        EXPECT_THAT(text(doctor(file).at("update-failed")["evidence"]),
                    HasSubstr("The exec has 4 nodes, and the graph has 5"));
    }
}
#endif

TEST_F(Explain, TheSameGraphInAnotherOrderIsRecognised)
{
    const auto report =
        diff(graphOf("start>pme>fft>sum start>pairs>sum"), graphOf("start>pairs>sum start>pme>fft>sum"));
    EXPECT_EQ(report["result"], "CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED");
    EXPECT_THAT(report["changes"], IsEmpty());
    EXPECT_THAT(text(report["cause"]),
                HasSubstr("Same graph, different order, at node 2 (sum): order of dependencies"));
}

TEST_F(Explain, ADumpGivesTheOrderOfDependenciesInItsHeadLabels)
{
    const auto dumpWith = [&](const std::string& name, int first, int second) {
        std::string dump = "digraph dot {\nsubgraph cluster_1 {\n";
        for (int node = 0; node < 4; ++node)
            dump += fmt::format("n{0}[shape=\"octagon\" label=\"{0}\nk{0}\n\"];\n", node);
        writeFile(sandbox.path(name), fmt::format("{}n0 -> n1; n1 -> n3 [headlabel={}]; n2 -> n3 [headlabel={}];}}}}",
                                                  dump, first, second));
        return sandbox.path(name).string();
    };
    const auto report = answer({"diff", dumpWith("old.dot", 0, 1), dumpWith("new.dot", 1, 0)});
    EXPECT_EQ(report["summary"], "Same graph, different order");
    EXPECT_EQ(report["result"], "CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED");
}

TEST_F(Explain, SaysWhenLaunchesStopped)
{
    MadeUpRun run;
    run.launch(run.instantiate(graphOf("a>b"), 1), 1, 6.5);
    run.end(20);
    EXPECT_EQ(said(run, "replay-stopped", "message"), "Launches stopped at 6.5 s");
    EXPECT_THAT(graphtune({"doctor", file}).output, HasSubstr("█···"));
}

TEST_F(Explain, SaysThatNoGraphWasLaunched)
{
    EXPECT_EQ(graphtune({"capture", "-o", file, "--", "true"}).status, 0);
    EXPECT_EQ(doctor(file).at("no-launch")["message"], "No graph was launched");
}

TEST_F(Explain, ACacheThatKeepsMissingHasItsShapesAndTimeCounted)
{
    MadeUpRun run;
    for (int step = 0; step < 60; ++step) {
        auto graph = graphOf("a>b");
        graph.nodes[0].kernel.grid[0] += step % 3;
        run.launch(run.instantiate(graph, 1 + step * 0.1, 20'000'000), 1 + step * 0.1, 1.05 + step * 0.1, 1);
    }
    run.end(7.1);
    EXPECT_EQ(said(run, "instantiation-churn", "evidence"),
              "60 instantiations took 1.20 s, for 1.0 launches each. They have 3 distinct shapes, or 1 apart from "
              "launch sizes.");
}

TEST_F(Explain, AChainNamesTheEdgesThatSerialiseIt)
{
    const auto chain = graphOf("a>ncclAllReduce>gemm>z a>gemm");
    EXPECT_THAT(said(steadyRun(chain), "chain", "message"), HasSubstr("Parallelism is 1.0"));
    EXPECT_THAT(said(steadyRun(chain), "chain", "evidence"), HasSubstr("node 1 (ncclAllReduce) → node 2 (gemm)"));
    EXPECT_THAT(text(diff(graphOf("a>ncclAllReduce>z a>gemm>z"), chain)["notes"][0]),
                HasSubstr("These new edges serialise it: node 1 (ncclAllReduce) → node 2 (gemm)."));
}

TEST_F(Explain, UnequalBranchesAreWorthTryingInTheOtherOrder)
{
    EXPECT_THAT(said(steadyRun(graphOf("a>b>c>z a>d>z")), "branch-order", "remedy"),
                HasSubstr("Try the other order, and measure"));
    EXPECT_THAT(doctor(file).at("branch-order")["edits"], ElementsAre("1:order=1"));
    EXPECT_THAT(doctor(steadyRun(graphOf("a>d>z a>b>c>z")).save(file)).at("branch-order")["edits"],
                ElementsAre("3:order=-1"));
}

TEST_F(Explain, SaysWhyHipTakesNoPriority)
{
    auto graph = graphOf("a>b>c>z a>d>z", Backend::Hip);
    graph.nodes[1].attributes[Attribute::Priority] = {-1};
    graph.device.emplace().hipVersion = 602;
    for (const auto* id : {"hip-ignores-attributes", "branch-order"})
        EXPECT_THAT(said(steadyRun(graph), id, "evidence"), HasSubstr("HIP refuses every node priority"));
}

TEST_F(Explain, StatesTheCostAndErrorOfMeasuring)
{
    auto run = steadyRun(graphOf("a>b"));
    run.timeNodes(0, {370, 370}, 260);
    EXPECT_EQ(said(run, "idle-while-traced", "message"),
              "26% of a traced launch is idle, which may be the profiler's doing");
    EXPECT_THAT(said(run, "idle-while-traced", "evidence"), HasSubstr("takes 1 ms, and the median launch 500 µs"));
    EXPECT_THAT(text(answer({"doctor", file})["health"]["measurement"]), HasSubstr("timed 50 of the 2500 launches"));
}

TEST_F(Explain, ComparesDumpsAndAssumesTheFlagOnRequest)
{
    const std::string urgent = sandbox.path("urgent.dot");
    auto dump = readFile(sample);
    writeFile(urgent, dump.replace(dump.find("priority | 0", dump.find("attend")), 12, "priority | -1"));
    EXPECT_THAT(answer({"diff", sample, sample})["changes"], IsEmpty());
    EXPECT_EQ(answer({"diff", sample, urgent})["result"], "CU_GRAPH_EXEC_UPDATE_SUCCESS");
    EXPECT_EQ(answer({"diff", sample, urgent, "--node-priority"})["result"],
              "CU_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED");
    EXPECT_THAT(graphtune({"diff", sample, urgent}).output, HasSubstr("node 7 (attend): priority: 0 → -1"));
}

TEST_F(Explain, NamesWhatIsWrongWithItsInput)
{
    expectError(graphtune({"diff", sample, "missing.dot", "--json"}), "missing.dot");
    expectError(graphtune({"diff", sample}), "holds no failed update");
    expectError(graphtune({"diff", sample, "--new-graph", "2"}), "holds only 1 graph");
    expectError(graphtune({"doctor", GRAPHTUNE_SOURCE "/tests/data/machine.xml"}), "holds no graph");
}

TEST_F(Explain, WarnsOfNothingInTheDemoOrTheSample)
{
    EXPECT_EQ(graphtune({"capture", "-o", file, "--", demo, "--opencl", "--frames", "30"}).status, 0);
    for (const auto& path : {file, sample})
        for (const auto& [id, finding] : doctor(path))
            EXPECT_EQ(finding["severity"], "note") << finding;
}

TEST_F(Explain, SaysOnlyWhatIsTrueOfTheRealTraces)
{
    if (samples.empty())
        GTEST_SKIP() << "GRAPHTUNE_SAMPLES is not set.";
    for (const auto& [path, notes] : listedSamples("traces"))
        for (const auto& [id, finding] : doctor(path))
            EXPECT_EQ(finding["severity"], "note") << path;
    // Counted in the trace's own events.
    const auto findings = doctor(samples / "traces/kineto_cuda13_manual_capture.json");
    EXPECT_EQ(findings.at("small-kernel")["nodes"].size(), 7);
    EXPECT_THAT(text(findings.at("small-kernel")["evidence"]), HasSubstr("48 µs, or 6%"));
    EXPECT_THAT(text(findings.at("shared-memory-limit")["evidence"]), HasSubstr("takes 80 KiB"));
}

TEST_F(Explain, SaysOnlyWhatIsTrueOfTheRealDumps)
{
    if (samples.empty())
        GTEST_SKIP() << "GRAPHTUNE_SAMPLES is not set.";
    for (const auto& [path, notes] : listedSamples("graphs")) {
        const auto findings = doctor(path);
        const auto graph = answer({"info", "--nodes", path})["graphs"][0];
        // One of the samples has a single kernel after its allocation.
        const bool isChain =
            graph["edges"].get<int>() + 1 == graph["nodes"] && !notes.contains("(1 MEM_ALLOC, 1 KERNEL)");
        EXPECT_EQ(findings.contains("chain"), isChain) << path;
        EXPECT_EQ(findings.contains("copy-on-critical-path"), notes.contains("MEMCPY")) << path;
        for (const auto& [id, finding] : findings) {
            EXPECT_EQ(finding["severity"], "note") << path;
            for (const std::size_t node :
                 id == "small-kernel" || id == "tiny-kernels" ? finding["nodes"] : Json::array())
                EXPECT_THAT(graph["nodeList"][node]["facts"], Contains(Json::array({"Grid", "1"}))) << path;
        }
        EXPECT_EQ(answer({"diff", path, path})["summary"], "No differences");
    }
}

} // namespace
} // namespace graphtune::test
