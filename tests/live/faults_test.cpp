// Whatever goes wrong on our side, the program's output stays the same.

#include "tests/live/live.h"
#include "tests/support/random_edits.h"

namespace graphtune::test {
namespace {

class Faults : public Live {
protected:
    Words comparing(const Words& program) const
    {
        return joined({cli, "apply", "--set", "3:carveout=75", "--launches", "1000000000", "-o", file, "--"},
                      observed(program));
    }

    bool runsOn(const char* what) const
    {
        const auto before = sandbox.logged(what).size();
        return eventually([&] { return sandbox.logged(what).size() > before + 50; });
    }

    /// Returns the functions that the agent called.
    std::set<std::string> runWithFault(const std::string& backend, const std::string& fault,
                                       const std::function<bool(const Capture&)>& isEnough)
    {
        std::filesystem::remove(sandbox.path("driver.log"));
        sandbox.set("STANDIN_FAIL_CALL", fault);
        LiveRun run(graphProgram({backend, "mixed", "7", fault == "list" ? "1000000" : "1200"}));
        editAtRandom(run, 1, [&] { return isEnough(run.capture()); });
        EXPECT_EQ(run.finish(), "correct\n") << fault;
        EXPECT_THAT(sandbox.logged("unordered"), IsEmpty()) << fault;
        std::set<std::string> called;
        for (const auto& line : sandbox.logged("agent-call "))
            called.emplace(split(line, " ").at(1));
        return called;
    }

    void failEachCallInTurn(const std::string& backend)
    {
        const auto called =
            runWithFault(backend, "list", [](const Capture& capture) { return variantLaunches(capture) > 1500; });
        EXPECT_GT(called.size(), 25);
        std::size_t reached = 0;
        for (const auto& function : called)
            for (const char* often : {"", "~"})
                reached += runWithFault(backend, function + often, [](const Capture&) { return false; }).size();
        EXPECT_GT(reached, called.size());
        fmt::print("{} functions failed always and now and then; the fault was reached in {} of {} runs\n",
                   called.size(), reached, 2 * called.size());
    }
};

TEST_F(Faults, EveryCudaCallOfOursFailsInTurn)
{
    failEachCallInTurn("cuda");
}

TEST_F(Faults, EveryHipCallOfOursFailsInTurn)
{
    if (!Sandbox::hasHip())
        GTEST_SKIP() << "The HIP stand-in needs HIP's headers";
    sandbox.useHip();
    sandbox.set("STANDIN_HIP", "700");
    failEachCallInTurn("hip");
}

TEST_F(Faults, TheHostStalls)
{
    Process host({.command = comparing(graphProgram({"cuda", "updating", "1000000000", "0"}))});
    ASSERT_TRUE(runsOn("c75"));
    host.signal(SIGSTOP);
    // Far more than the socket holds.
    const auto size = std::filesystem::file_size(sandbox.path("driver.log"));
    EXPECT_TRUE(eventually([&] { return std::filesystem::file_size(sandbox.path("driver.log")) > size + (4 << 20); }));
    expectCorrectEnd();
    host.signal(SIGCONT);
    EXPECT_TRUE(host.waitFor(std::chrono::seconds(60)));
    EXPECT_GT(opened(file).graphs().at(0).launches, 100);
}

TEST_F(Faults, TheWindowIsKilled)
{
    const auto window = shippedFile("bin") / "graphtune-gui";
    if (!std::filesystem::exists(window))
        GTEST_SKIP() << "This build has no window";
    // It goes on printing, into what was the window's pipe.
    Process host({.command = joined({window, "--", "sh", "-c",
                                     R"("$@" & while echo alive && kill -0 $!; do sleep 0.02; echo >>"$0"; done)",
                                     sandbox.path("echoes")},
                                    observed(graphProgram({"cuda", "updating"}))),
                  .environment = {{"QT_QPA_PLATFORM", "offscreen"}}});
    ASSERT_TRUE(runsOn("launch exec1"));
    host.end(SIGKILL);
    const auto echoes = textOf("echoes").size();
    EXPECT_TRUE(eventually([&] { return textOf("echoes").size() > echoes + 5; }));
    EXPECT_TRUE(runsOn("launch exec1"));
    expectCorrectEnd();
}

TEST_F(Faults, TheDiskFillsUp)
{
    // To a process at its size limit, with the signal for that ignored, the disk is full.
    sandbox.set("STANDIN_LOG", "/dev/null");
    OutputFile errors;
    Process host({.command = joined({"sh", "-c", R"(trap '' XFSZ; ulimit -f 256; exec "$@")", "sh"},
                                    comparing(graphProgram({"cuda", "updating"}))),
                  .errors = errors.descriptor()});
    std::string said;
    EXPECT_TRUE(eventually([&] { return (said += errors.readNew()).contains("no longer being saved"); }));
    expectCorrectEnd();
    EXPECT_TRUE(host.waitFor(std::chrono::seconds(60)));
    EXPECT_EQ(opened(file).graphs().size(), 1);
}

TEST_F(Faults, AProgramKilledOutrightLeavesItsCapture)
{
    for (const bool withItsHost : {false, true}) {
        std::filesystem::remove(sandbox.path("driver.log"));
        std::filesystem::remove(file);
        Process host(
            {.command = joined({cli, "capture", "-o", file, "--"}, observed(graphProgram({"cuda", "updating"})))});
        ASSERT_TRUE(runsOn("launch "));
        const auto launches = sandbox.logged("launch ").size();
        ASSERT_TRUE(eventually(
            [&] { return !opened(file).graphs().empty() && opened(file).graphs()[0].launches >= launches; }));
        if (withItsHost)
            host.signal(SIGKILL);
        signal("output.pid", SIGKILL);
        ASSERT_TRUE(host.waitFor(std::chrono::seconds(60)));
        const auto capture = opened(file);
        EXPECT_GE(capture.graphs().at(0).launches, launches);
        EXPECT_EQ(capture.ending().value_or(ProgramEnded()).signal, withItsHost ? 0 : SIGKILL);
    }
}

} // namespace
} // namespace graphtune::test
