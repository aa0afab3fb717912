// What a capture lacks, it says.

#include "tests/live/live.h"

namespace graphtune::test {
namespace {

using MissingWork = Live;

TEST_F(MissingWork, ADaemonThatIsLeftRunningIsNoted)
{
    // It has made no graph yet, and ends when the sandbox goes.
    const auto finished = graphtune({"capture", "-o", file, "--", "sh", "-c",
                                     R"(setsid sh -c 'while [ -e "$0" ]; do sleep 0.1; done' "$0" & exit 3)", file});
    EXPECT_EQ(finished.status, 3);
    EXPECT_THAT(finished.errors, HasSubstr("The program ended and left"));
    EXPECT_THAT(finished.errors, Not(HasSubstr("No graph")));
    EXPECT_THAT(opened(file).notes(), Contains(Because(Cause::LeftRunning)));
}

TEST_F(MissingWork, AProgramThatHidesNothingGetsNoNote)
{
    graphtune(joined({"capture", "-o", file, "--", "sh", "-c", R"(env -i sleep 0.2 & "$@"; wait)", "sh"},
                     graphProgram({"cuda", "updating", "200"})));
    EXPECT_EQ(opened(file).graphs().at(0).launches, 200);
    EXPECT_THAT(opened(file).notes(), IsEmpty());
}

TEST_F(MissingWork, ALauncherThatReplacesThePreloadIsNamed)
{
    OutputFile errors;
    Process host(
        {.command = joined({cli, "capture", "-o", file, "--", "sh", "-c", R"(LD_PRELOAD=libm.so.6 "$@"; exit)", "sh"},
                           observed(graphProgram({"cuda", "updating"}))),
         .errors = errors.descriptor()});
    std::string said;
    EXPECT_TRUE(eventually([&] { return (said += errors.readNew()).contains("replaced or removed LD_PRELOAD"); }));
    signal("output.pid", SIGKILL);
    EXPECT_TRUE(host.waitFor(std::chrono::seconds(60)));
    EXPECT_THAT(opened(file).notes(), ElementsAre(Because(Cause::PreloadReplaced)));
    EXPECT_THAT(errors.readNew(), Not(HasSubstr("No graph")));
}

TEST_F(MissingWork, GraphsThatWereNeverSentAreNoted)
{
    sandbox.set("STANDIN_LOG", "/dev/null");
    graphtune(joined({"capture", "-o", file, "--", "sh", "-c", R"(kill -STOP $PPID; "$@"; kill -CONT $PPID)", "sh"},
                     graphProgram({"cuda", "many", "2000", "1"})));
    const auto capture = opened(file);
    EXPECT_LT(capture.graphs().size(), 2000);
    EXPECT_THAT(capture.notes(), Contains(testing::AnyOf(Because(Cause::GraphsMissed), Because(Cause::EndMissed))));
}

} // namespace
} // namespace graphtune::test
