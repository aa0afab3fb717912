#include "core/model/labels.h"
#include "core/model/rules/edit_rules.h"
#include "tests/live/live.h"

namespace graphtune::test {
namespace {

class Hip : public Live, public testing::WithParamInterface<int> {
protected:
    void SetUp() override
    {
        if (!Sandbox::hasHip())
            GTEST_SKIP() << "HIP's headers are not installed";
    }

    /// Empty if that release is not installed.
    static std::string realProgram(int major)
    {
        const auto path = shippedFile("tests") / fmt::format("real-hip-{}", major);
        return std::filesystem::exists(path) ? path : "";
    }
};

TEST_P(Hip, TheDemoIsCapturedAndEachAttributeGetsThatReleasesAnswer)
{
    sandbox.useHip();
    sandbox.set("STANDIN_HIP", std::to_string(GetParam()));
    LiveRun run({demo, "--hip"});
    run.waitForLaunches(2);
    const auto& graph = *run.graph().graph;
    EXPECT_EQ(graph.backend, Backend::Hip);
    EXPECT_EQ(kernelCount(graph), 9);
    // Breadth first: the fill is the second root.
    EXPECT_EQ(graph.nodes.at(1).kind, NodeKind::Memset);
    EXPECT_EQ(nodeDetail(graph.nodes.at(1)), "1 KiB");
    EXPECT_EQ(graph.nodes[2].name, "blur_rows");
    EXPECT_EQ(graph.nodes[2].kernel.grid, (Value{64, 32, 1}));
    EXPECT_EQ(graph.nodes[2].kernel.block, (Value{16, 16, 1}));
    EXPECT_THAT(unavailableReason(graph, Attribute::Priority), HasSubstr(GetParam() == 502 ? "no kernel node attributes"
                                                                         : GetParam() < 602 ? "before ROCm 6.2"
                                                                                            : "refuses every"));
    EXPECT_EQ(unavailableReason(graph, Attribute::AccessWindow).empty(), GetParam() == 507);

    for (const auto* edit : {"sobel:cooperative=on", "sobel:window=param=0,bytes=512"}) {
        if (!unavailableReason(graph, EditSpec::parse(edit).kind).empty())
            continue;
        const auto outcome = run.apply({edit}, true);
        EXPECT_EQ(resultHeadline(Backend::Hip, outcome), "hipGraphExecUpdateSuccess (0)") << outcome.routeNote;
        EXPECT_EQ(outcome.check, Check::NoEffect);
    }
    EXPECT_EQ(run.apply({"histogram:order=-1"}).route, Route::InstantiatedAfresh);
    run.waitUntil([&] { return run.lastTrial().comparison.estimate().pairs >= 3; });
    EXPECT_THAT(run.finish(), HasSubstr("identical to the CPU's result"));
    EXPECT_THAT(sandbox.logged("launch "), Contains(testing::ContainsRegex("render[^ ]* histogram")));
}

INSTANTIATE_TEST_SUITE_P(Releases, Hip, testing::Values(502, 507, 603, 700));

TEST_F(Hip, TheRealRuntimesAreInterceptedAndAnswerAsTheyDoAlone)
{
    for (const int major : {5, 6}) {
        const auto program = realProgram(major);
        if (program.empty())
            continue;
        const auto alone = runToEnd({.command = {program}});
        const auto watched = graphtune({"capture", "-o", file, "--", program});
        EXPECT_THAT(alone.output, HasSubstr("destroy"));
        EXPECT_EQ(watched.output, alone.output);
        EXPECT_THAT(alone.errors, HasSubstr("linked: runtime\ndlsym: runtime"));
        EXPECT_THAT(watched.errors, HasSubstr("linked: agent\ndlsym: agent"));
        fmt::print("{}\n", split(alone.output, "\n").at(0));
    }
}

TEST_F(Hip, EveryRealFunctionThatUsesOrChangesAnExecIsHooked)
{
    const auto exported = [](const std::string& command, const std::string& path) {
        return runToEnd(
                   {.command =
                        {"sh", "-c",
                         command +
                             R"( | grep -oE 'hip(Drv)?Graph(Launch|Instantiate|NodeSetEnabled|Exec(Update|Destroy|\w*Set))\w*')",
                         path}})
            .output;
    };
    const auto ours = exported(R"(nm -D --defined-only "$0")", shippedFile("lib/graphtune/libgraphtune-agent.so"));
    for (const int major : {5, 6}) {
        if (realProgram(major).empty())
            continue;
        const auto theirs =
            exported(R"x(nm -D --defined-only "$(ldd "$0" | awk '/libamdhip64/ { print $3 }')")x", realProgram(major));
        EXPECT_GT(split(theirs, "\n").size(), 12);
        EXPECT_THAT(split(theirs, "\n"), testing::IsSubsetOf(split(ours, "\n")));
    }
}

TEST_F(Hip, TheRealCompilerTakesTheDemosKernels)
{
    if (realProgram(6).empty())
        GTEST_SKIP() << "ROCm 6 is not installed";
    EXPECT_EQ(runToEnd({.command = {realProgram(6), "compile"}}).output, "true");
}

} // namespace
} // namespace graphtune::test
