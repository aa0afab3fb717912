#include "tests/e2e/cli.h"

#include <unistd.h>

#include <regex>

namespace graphtune::test {
namespace {

class HardInput : public Cli {
protected:
    /// Runs the script with $0 for the file, and then opens that with 400 MB of address space.
    Finished openedUnderACap(const std::string& script, const std::string& command = "info") const
    {
        EXPECT_EQ(runToEnd({.command = {"sh", "-c", script, file}}).status, 0);
        return runToEnd({.command = {"sh", "-c", R"(ulimit -v 400000; exec "$1" $2 "$0")", file, cli, command}});
    }

    static std::string repeated(const std::string& text, const char* bytes)
    {
        return fmt::format("yes '{}' | head -c {}", text, bytes);
    }

    const std::string cli = shippedFile("bin/graphtune");
};

TEST_F(HardInput, AGzipBombIsRefused)
{
    for (const std::string start : {"digraph dot {", R"({"traceEvents": [)"})
        expectError(openedUnderACap(fmt::format(
                        R"((echo '{}'; {}) | gzip -4 >"$0.part"; for i in $(seq 200); do cat "$0.part"; done >"$0")",
                        start, repeated("   ", "50M"))),
                    "unpacks to over 250 times its size");
}

TEST_F(HardInput, WhatIsTooLargeIsRefusedBeforeItIsRead)
{
    const auto sparse = fmt::format(R"({} >"$0"; truncate -s 2G "$0")", repeated("digraph", "2M"));
    expectError(openedUnderACap(sparse), "larger than 1 GiB");
    expectError(openedUnderACap(sparse, "code -o out.h"), "larger than 64 MiB");
    expectError(openedUnderACap(R"(ln -sf /dev/zero "$0")"), "binary");
}

TEST_F(HardInput, WhatIsNestedTooDeeplyIsRefused)
{
    const auto nested = [&](const char* start, const char* level, const char* end = "") {
        return fmt::format(R"((echo '{}'; {}; echo '{}') >"$0")", start, repeated(level, "2M"), end);
    };
    expectError(openedUnderACap(nested("digraph dot {", "subgraph {")), "more than 64 deep");
    expectError(openedUnderACap(nested(R"({"graphs":)", "["), "code -o out.h"), "more than 16 deep");
    expectError(openedUnderACap(nested(R"({"traceEvents":)", "[")), "not valid JSON");
    expectError(openedUnderACap(nested("<system><cpu>", "<pci>", "</system>")), "XML");
}

TEST_F(HardInput, RunningOutOfMemoryGetsAMessage)
{
    expectError(openedUnderACap(fmt::format(R"({} >"$0"; truncate -s 900M "$0")", repeated("digraph", "2M"))),
                "not enough memory");
}

TEST_F(HardInput, ARecipeIsToldFromAGraphAndANewerOneIsRefused)
{
    writeFile(file, R"({"graphtuneRecipe": 7, "steps": []})");
    expectError(graphtune({"info", file}), "It is a recipe");
    expectError(graphtune({"run", "--recipe", file, "--", "true"}),
                "format 7, and this Graphtune reads up to format 1");
}

TEST_F(HardInput, ASaveThatFailsLeavesTheEarlierFileAndOneThatWorksKeepsItPrivate)
{
    namespace fs = std::filesystem;
    fs::create_directory(sandbox.path("out"));
    const std::string picture = sandbox.path("out/graph.svg");
    writeFile(picture, "earlier");
    fs::permissions(picture, fs::perms::owner_read | fs::perms::owner_write);
    const auto full = runToEnd(
        {.command = {"sh", "-c", R"(trap '' XFSZ; ulimit -f 1; exec "$0" export "$1" -o "$2")", cli, sample, picture}});
    expectError(full, "Cannot write");
    EXPECT_EQ(readFile(picture), "earlier");
    EXPECT_EQ(std::distance(fs::directory_iterator(sandbox.path("out")), {}), 1);
    EXPECT_EQ(graphtune({"export", sample, "-o", picture}).status, 0);
    EXPECT_EQ(fs::status(picture).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(HardInput, ACaptureHoldsNothingPrivate)
{
    const auto folder = sandbox.path("secret-folder");
    std::filesystem::create_directory(folder);
    std::filesystem::create_symlink(demo, folder / "program");
    sandbox.set("TOKEN", "secret-variable");
    const auto finished = graphtune(
        {"apply", "-o", file, "--set", "blur_*:work-group=64x1", "--launches", "20", "--in", folder, "--", "/bin/sh",
         "-c", R"(echo secret-output; "$0" --opencl --frames 1500)", folder / "program", "secret-argument"});
    ASSERT_EQ(finished.status, 0) << finished.errors;
    const auto bytes = readFile(file);
    ASSERT_THAT(bytes, testing::AllOf(HasSubstr("blur_"), HasSubstr("\"trial\""), HasSubstr("\"machine\"")));
    std::array<char, 256> host{};
    ::gethostname(host.data(), host.size() - 1);
    for (const auto& secret : std::vector<std::string>{"secret", "/bin/", "/tmp/", GRAPHTUNE_SOURCE, "get_global_id",
                                                       "--frames", fmt::format("\"{}\"", host.data())})
        EXPECT_FALSE(bytes.contains(secret)) << secret;
    // "0x" alone also occurs by chance, among SQLite's own bytes.
    EXPECT_FALSE(std::regex_search(bytes, std::regex("0x[[:xdigit:]]{4}")));
}

} // namespace
} // namespace graphtune::test
