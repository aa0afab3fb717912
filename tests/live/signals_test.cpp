// To its parent and its terminal, Graphtune ends and takes signals as the bare program would.

#include "tests/live/live.h"

#include <fcntl.h>

namespace graphtune::test {
namespace {

class Signals : public Live {
protected:
    ~Signals() override
    {
        if (m_job)
            m_job->end(SIGKILL);
    }

    Words capturing(const Words& program) const { return joined({cli, "capture", "-o", file, "--"}, program); }

    /// Writes the name of each signal to "heard". SIGHUP ends it with 5, and SIGINT as it does by default.
    Words listener() const
    {
        return {"sh", "-c", R"(for name in TERM USR1; do trap "echo $name >>$0" $name; done
                               trap 'exit 5' HUP; echo ready; echo ready >>"$0"
                               while [ -e "$0" ]; do sleep 0.02; done)",
                sandbox.path("heard")};
    }

    /// In a session of its own, whatever the tests' own parent ignores.
    void start(const Words& command)
    {
        m_job.emplace(ProcessOptions{.command = joined({"env", "--default-signal"}, command),
                                     .output = m_said.descriptor(),
                                     .errors = m_said.descriptor(),
                                     .detached = true});
        ASSERT_TRUE(hasHeard("ready\n")) << m_said.readNew();
    }

    void startOnTerminal(const Words& command)
    {
        m_terminal = Descriptor(::posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
        ASSERT_EQ(::unlockpt(m_terminal.get()), 0);
        start(joined({"sh", "-c", R"(exec "$@" <"$0")", ::ptsname(m_terminal.get())}, command));
    }

    bool hasHeard(const std::string& names)
    {
        eventually([&] { return textOf("heard").contains(names) || m_job->poll(); });
        return textOf("heard").contains(names);
    }

    void expectEachSignalOnce()
    {
        m_job->signal(SIGTERM);
        ASSERT_TRUE(hasHeard("TERM\n"));
        // A second one, if there is to be one, has time to come, and is passed on before this one in any case.
        std::this_thread::sleep_for(std::chrono::milliseconds(300));
        ::kill(m_job->id(), SIGUSR1);
        ASSERT_TRUE(hasHeard("USR1\n"));
        EXPECT_EQ(textOf("heard"), "ready\nTERM\nUSR1\n");
        ::kill(m_job->id(), SIGTERM);
        EXPECT_TRUE(hasHeard("USR1\nTERM\n"));
    }

    ProgramEnded ending()
    {
        EXPECT_TRUE(m_job->waitFor(std::chrono::seconds(60)));
        return m_job->poll().value_or(ProgramEnded());
    }

    OutputFile m_said;
    Descriptor m_terminal;
    std::optional<Process> m_job;
};

TEST_F(Signals, AParentThatIgnoresChildrenStillGetsTheExitCode)
{
    EXPECT_EQ(runToEnd({.command = joined({"env", "--ignore-signal=CHLD"}, capturing({"sh", "-c", "exit 7"}))}).status,
              7);
}

TEST_F(Signals, TheProgramStartsWithWhatItsParentIgnoredAndBlocked)
{
    const Words program{"grep", "^Sig[IB]", "/proc/self/status"};
    for (const char* option : {"--default-signal", "--ignore-signal=CHLD,HUP,PIPE,XFSZ", "--block-signal=USR1,INT"})
        EXPECT_EQ(runToEnd({.command = joined({"env", option}, capturing(program))}).output,
                  runToEnd({.command = joined({"env", option}, program)}).output)
            << option;
}

TEST_F(Signals, TheSignalThatEndsTheProgramEndsGraphtune)
{
    for (const int number : {SIGINT, SIGTERM, SIGKILL, SIGPIPE, SIGABRT}) {
        const auto script = fmt::format("ulimit -c 0; kill -{} $$", number);
        EXPECT_EQ(runToEnd({.command = capturing({"env", "--default-signal", "sh", "-c", script})}).status, -number);
        EXPECT_EQ(opened(file).ending()->signal, number);
    }
}

TEST_F(Signals, OneToTheGroupOrToGraphtuneArrivesOnce)
{
    start(capturing(listener()));
    expectEachSignalOnce();
}

TEST_F(Signals, OneToTheGroupReachesAProgramThatHasLeftIt)
{
    start(capturing(joined({"setsid"}, listener())));
    expectEachSignalOnce();
}

TEST_F(Signals, OneToTheGroupReachesARemoteProgramAndKeepsTheLink)
{
    sandbox.set("GRAPHTUNE_SSH",
                fmt::format(R"(sh -c 'cat | setsid env --default-signal "$0" serve | cat' '{}')", cli));
    start(joined({cli, "capture", "--host", "there", "-o", file, "--"}, listener()));
    // Until it has connected, a signal is for Graphtune itself.
    std::string said;
    ASSERT_TRUE(eventually([&] { return (said += m_said.readNew()).contains("ready"); }));
    expectEachSignalOnce();
}

TEST_F(Signals, TheProgramHearsThatItsTerminalHasClosed)
{
    startOnTerminal(capturing(listener()));
    m_terminal = Descriptor();
    EXPECT_EQ(ending().exitCode, 5);
}

TEST_F(Signals, CtrlCStopsAShellsLoop)
{
    startOnTerminal(joined({"bash", "-c", R"(for each in 1 2; do "$@"; exit 9; done)", "bash"}, capturing(listener())));
    ASSERT_EQ(::write(m_terminal.get(), "\x03", 1), 1);
    EXPECT_EQ(ending().signal, SIGINT);
}

TEST_F(Signals, OneThatCancelsAProbeEndsGraphtune)
{
    sandbox.set("GRAPHTUNE_SSH", fmt::format(R"(sh -c 'echo ready >"$0"; exec cat 3>&1 >/dev/null' '{}')",
                                             sandbox.path("heard").string()));
    start({cli, "topo", "--host", "there"});
    m_job->signal(SIGINT);
    EXPECT_EQ(ending().signal, SIGINT);
}

TEST_F(Signals, AClosedPipeIsAnErrorAndTheProgramIsSeenToItsEnd)
{
    const auto intoClosedPipe = [&](const Words& command) {
        const int output = Pipe().writeEnd.release();
        const Descriptor owner(output);
        m_job.emplace(ProcessOptions{.command = joined({"env", "--default-signal"}, command),
                                     .output = output,
                                     .errors = m_said.descriptor(),
                                     .detached = true});
        return ending().exitCode;
    };
    EXPECT_EQ(intoClosedPipe(joined({cli, "tune", "--launches", "20", "--stop", "-o", recipe, "--"},
                                    observed(graphProgram({"cuda", "updating"})))),
              2);
    EXPECT_THAT(m_said.readNew(), HasSubstr("Cannot write to standard output"));
    EXPECT_EQ(textOf("output"), "correct\n");
    EXPECT_EQ(intoClosedPipe({cli, "capture", "--json", "-o", file, "--", "sh", "-c", "exit 7"}), 7);
}

TEST_F(Signals, ALimitOnFileSizesIsAFullDisk)
{
    sandbox.set("STANDIN_LOG", "/dev/null");
    const auto limited = [](const char* blocks, const Words& command) {
        return runToEnd({.command = joined(
                             {"env", "--default-signal", "sh", "-c", R"(ulimit -f $0; exec "$@")", blocks}, command)});
    };
    const auto captured = limited("100", capturing(graphProgram({"cuda", "many", "100", "20"})));
    EXPECT_EQ(captured.status, 2);
    EXPECT_THAT(captured.errors, HasSubstr("no longer being saved"));
    EXPECT_THAT(captured.output, HasSubstr("correct"));
    expectError(limited("1", {cli, "export", sample, "-o", sandbox.path("graph.svg")}), "File too large");
}

} // namespace
} // namespace graphtune::test
