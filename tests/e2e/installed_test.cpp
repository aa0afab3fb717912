#include "tests/e2e/cli.h"

namespace graphtune::test {
namespace {

class Installed : public Cli {
protected:
    void SetUp() override
    {
        for (const char* component : {"headless", "development"})
            output(
                {"cmake", "--install", shippedFile("bin").parent_path(), "--prefix", prefix, "--component", component});
    }

    static std::string output(const std::vector<std::string>& command)
    {
        const auto finished = runToEnd({.command = command});
        EXPECT_EQ(finished.status, 0) << finished.output << finished.errors;
        return finished.output;
    }

    const std::string prefix = sandbox.path("a prefix");
};

TEST_F(Installed, TheProgramsFindTheirAgentAndDemo)
{
    const auto report = output({prefix + "/bin/graphtune", "demo", "--json", "--launches", "40", "--", "--opencl"});
    EXPECT_GE(Json::parse(report)["pairs"], 15);
    EXPECT_EQ(Json::parse(report)["check"], "confirmed by read-back");
    EXPECT_THAT(readFile(prefix + "/lib/graphtune/libgraphtune-agent.so"), Not(HasSubstr(GRAPHTUNE_TOOLS)));
}

TEST_F(Installed, WhatSharesAProcessWithADriverNeedsOnlyTheCLibrary)
{
    for (const char* file :
         {"lib/graphtune/libgraphtune-agent.so", "libexec/graphtune/graphtune-probe", "bin/graphtune-demo"}) {
        const auto needed = output({"ldd", prefix + "/" + file});
        for (const auto line : split(needed, "\n"))
            EXPECT_THAT(std::string(line), testing::ContainsRegex("vdso|ld-linux|lib(c|m)\\.so")) << file;
    }
}

TEST_F(Installed, TheExampleBuildsAgainstTheLibrary)
{
    const std::string folder = sandbox.path("example");
    output({"cmake", "-G", "Ninja", "-S", prefix + "/share/doc/libgraphtune-dev/example", "-B", folder,
            "-DCMAKE_PREFIX_PATH=" + prefix});
    output({"cmake", "--build", folder});
    EXPECT_THAT(output({folder + "/critical-path", sample}), HasSubstr("  attend\n"));
}

TEST_F(Installed, EveryCommandIsCompletedAndHasAnExampleAndAPlaceInTheManuals)
{
    const auto completions = [&](const std::string& words) {
        return output(
            {"bash", "-c",
             R"(. "$0/share/bash-completion/completions/graphtune"; COMP_WORDS=("$0/bin/graphtune" )" + words +
                 R"(); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _graphtune "$COMP_WORDS"; echo "${COMPREPLY[@]}")",
             prefix});
    };
    EXPECT_EQ(completions("tune --o"), "--output\n");
    const auto commands = completions("''");
    EXPECT_THAT(commands, HasSubstr("doctor"));
    for (const auto word : split(commands, " \n")) {
        const std::string command(word);
        EXPECT_THAT(graphtune({command, "--help"}).output, HasSubstr("Example:\n  graphtune " + command));
        EXPECT_THAT(readFile(prefix + "/share/man/man1/graphtune.1"), HasSubstr(".SS " + command + "\n"));
        EXPECT_THAT(readFile(prefix + "/share/doc/graphtune/docs/commands.md"), HasSubstr("`graphtune " + command));
    }
}

} // namespace
} // namespace graphtune::test
