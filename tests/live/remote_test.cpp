#include "tests/live/live.h"
#include "tests/support/ssh_server.h"

#include <fmt/ranges.h>

namespace graphtune::test {
namespace {

class Remote : public Live {
protected:
    void SetUp() override
    {
        if (!SshServer::isInstalled())
            GTEST_SKIP() << "sshd is not installed";
        server.emplace(sandbox);
    }

    std::optional<SshServer> server;
    const std::string host = SshServer::host();
};

TEST_F(Remote, ArgumentsOutputAndStatusArriveIntact)
{
    const Words awkward{"two words", "it's", "\"quoted\"", "$HOME `id` ; *", "", "line\nbreak", "\\", "caf\xe9", "~/x"};
    const auto finished = graphtune(joined({"capture", "--host", host, "--in", sandbox.path(""), "-o", file, "--", "sh",
                                            "-c", R"(printf '[%s]' "$@"; ls sshd_config; exit 5)", "sh"},
                                           awkward));
    EXPECT_EQ(finished.output, fmt::format("[{}]sshd_config\n", fmt::join(awkward, "][")));
    EXPECT_EQ(finished.status, 5);
    EXPECT_THAT(readFile(file), Not(HasSubstr("two words")));
}

TEST_F(Remote, TheTarballTunesTheDemoAndShowsTheTopology)
{
    const std::string tarball = sandbox.path("graphtune-headless.tar.gz");
    const auto packed = runToEnd(
        {.command = {"cpack", "--config", shippedFile("CPackConfig.cmake"), "-G", "TGZ", "-B", sandbox.path("")}});
    ASSERT_EQ(packed.status, 0) << packed.errors;
    std::filesystem::create_directory(sandbox.path("far side"));
    ASSERT_EQ(runToEnd({.command = {"tar", "-xzf", tarball, "-C", sandbox.path("far side")}}).status, 0);
    const auto unpacked = sandbox.path("far side/graphtune").string();
    const auto libraries = runToEnd({.command = {"ldd", unpacked + "/bin/graphtune"}}).output;
    for (const std::string name : {"libsqlite3", "libgvplugin_dot_layout"})
        EXPECT_THAT(libraries, HasSubstr("lib/graphtune/" + name));

    const auto tuned =
        graphtune({"demo", "--json", "--host", "server:" + unpacked, "--launches", "40", "-o", file, "--", "--opencl"});
    ASSERT_EQ(tuned.status, 0) << tuned.errors;
    EXPECT_GE(Json::parse(tuned.output)["pairs"], 15);
    EXPECT_THAT(tuned.errors, HasSubstr("identical to the CPU's result"));
    EXPECT_TRUE(opened(file).topology());
    for (const char* command : {"topo", "partition"})
        EXPECT_EQ(graphtune({command, "--json", "--host", "server:" + unpacked}).output,
                  graphtune({command, "--json"}).output);
}

TEST_F(Remote, ALostConnectionLeavesTheProgramOnItsOwnExecAndKeepsTheCapture)
{
    OutputFile errors;
    Process near({.command = joined({cli, "apply", "--host", host, "--set", "3:carveout=75", "--launches", "1000000000",
                                     "-o", file, "--"},
                                    observed(graphProgram({"cuda", "updating"}))),
                  .errors = errors.descriptor()});
    ASSERT_TRUE(eventually([&] { return sandbox.logged("c75").size() > 1000; }));
    signal("ssh.pid", SIGKILL);
    ASSERT_TRUE(near.waitFor(std::chrono::seconds(60)));
    EXPECT_EQ(near.poll()->exitCode, 2);
    EXPECT_THAT(errors.readNew(), HasSubstr("The connection to server was lost"));
    EXPECT_TRUE(eventually([&] { return !sandbox.logged("destroy exec2").empty(); }));
    const auto launches = sandbox.logged("launch exec1").size();
    EXPECT_TRUE(eventually([&] { return sandbox.logged("launch exec1").size() > launches + 50; }));
    expectCorrectEnd();
    const auto capture = opened(file);
    EXPECT_TRUE(capture.ending()->lost);
    EXPECT_GT(capture.graphs().at(0).trials.at(0).comparison.estimate().pairs, 0);
}

TEST_F(Remote, EachWayToFailNamesItsCause)
{
    const auto capture = [&](const std::string& where, const char* program) {
        return graphtune({"capture", "--host", where, "-o", file, "--", program});
    };
    expectError(capture("server:" + sandbox.path("nowhere").string(), "true"), "Graphtune was not found on server");
    expectError(capture(host, "no-such-program"), "it is not on the PATH");
    std::filesystem::create_directories(sandbox.path("old/bin"));
    writeFile(sandbox.path("old/bin/graphtune"),
              "#!/bin/sh\necho Welcome; echo 'graphtune-serve 0.0.1 (protocol 0)'\n");
    std::filesystem::permissions(sandbox.path("old/bin/graphtune"), std::filesystem::perms::owner_all);
    expectError(capture("server:" + sandbox.path("old").string(), "true"), "server has Graphtune 0.0.1");
    server.reset();
    expectError(capture(host, "true"), "Connection refused");
    EXPECT_FALSE(std::filesystem::exists(file));
}

} // namespace
} // namespace graphtune::test
