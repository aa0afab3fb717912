// No output replaces an input or another output, and none carries what its reader cannot take.

#include "tests/live/live.h"

namespace graphtune::test {
namespace {

class Outputs : public Live {
protected:
    using Perms = std::filesystem::perms;

    /// X and Y in the command stand for these files.
    Finished withFiles(Words command, const std::string& x, const std::string& y) const
    {
        const auto asValue = "=" + x;
        for (auto& word : command)
            word = word == "X" ? x : word == "Y" ? y : replaced(word, "=X", asValue);
        return runToEnd({.command = joined({cli}, command), .workingDirectory = sandbox.path("")});
    }

    const std::string emptyRecipe = R"({"graphtuneRecipe": 1, "graphs": []})";
    const std::string machine = GRAPHTUNE_SOURCE "/tests/data/machine.xml";
};

TEST_F(Outputs, NoneReplacesAnInputByAnyName)
{
    const std::vector<std::pair<std::string, Words>> cases{
        {readFile(machine), {"topo", "X", "-o", "Y"}},
        {readFile(machine), {"topo", machine, "--compare", "X", "-o", "Y"}},
        {readFile(sample), {"export", "X", "-o", "Y"}},
        {readFile(sample), {"apply", "--set", "attend:priority=-1", "-o", "Y", "X"}},
        {readFile(sample), {"apply", "--set", "attend:priority=-1", "--save-recipe", "Y", "X"}},
        {emptyRecipe, {"code", "X", "-o", "Y"}},
        {emptyRecipe, {"capture", "--recipe", "X", "-o", "Y", "--", "true"}},
        {emptyRecipe, {"sweep", "--over", "0:carveout", "--recipe", "X", "-o", "Y", "--", "true"}},
        {"#!/bin/sh\n", {"capture", "-o", "Y", "--", "X"}},
        {"#!/bin/sh\n", {"tune", "--capture", "Y", "-o", recipe, "--", "sh", "X"}},
        {"data", {"capture", "-o", "Y", "--", "true", "--data=X"}},
    };
    const std::string input = sandbox.path("input.svg");
    std::filesystem::create_symlink("input.svg", sandbox.path("soft.svg"));
    std::filesystem::create_directory_symlink(".", sandbox.path("here"));
    for (const auto& [content, command] : cases) {
        for (const char* name : {"input.svg", "here/./input.svg", "soft.svg", "hard.svg"}) {
            SCOPED_TRACE(testing::PrintToString(command) + name);
            writeFile(input, content);
            std::filesystem::permissions(input, Perms::owner_all);
            std::filesystem::remove(sandbox.path("hard.svg"));
            std::filesystem::create_hard_link(input, sandbox.path("hard.svg"));
            expectError(withFiles(command, input, name), "would replace");
            EXPECT_TRUE(readFile(sandbox.path(name)) == content);
        }
    }
}

TEST_F(Outputs, NoneReplacesAnotherThatIsYetToBeWritten)
{
    std::filesystem::create_symlink(file, sandbox.path("link"));
    for (const char* name : {"run.graphtune", "link"})
        for (const auto& command : {Words{"tune", "--capture", "X", "-o", "Y", "--", "echo", "ran"},
                                    Words{"apply", "--set", "1:carveout=1", "-o", "X", "--save-recipe", "Y", sample}}) {
            expectError(withFiles(command, file, name), "another output");
            EXPECT_FALSE(std::filesystem::remove(file));
        }
}

TEST_F(Outputs, NoneReplacesAStandardStreamOrARanksInput)
{
    const auto topology = readFile(machine);
    for (const char* script : {R"("$0" topo - -o "$1" <"$1")", R"("$0" capture -o "$1" -- echo ran >>"$1")",
                               R"(RANK=1 WORLD_SIZE=2 "$0" capture -o "${1%.rank1}" -- cat "$1")"}) {
        writeFile(sandbox.path("run.rank1"), topology);
        expectError(runToEnd({.command = {"sh", "-c", script, cli, sandbox.path("run.rank1")}}), "would replace");
        EXPECT_TRUE(textOf("run.rank1") == topology) << script;
    }
}

TEST_F(Outputs, AReadOnlyFileIsRefusedBeforeTheProgramStarts)
{
    writeFile(recipe, emptyRecipe);
    for (const auto& command :
         {Words{"capture", "-o", "Y", "--", "echo", "ran"}, Words{"tune", "-o", "Y", "--", "echo", "ran"},
          Words{"apply", "--set", "0:carveout=1", "--save-recipe", "Y", "--", "echo", "ran"},
          Words{"code", recipe, "-o", "Y"}, Words{"export", sample, "-o", "Y"}, Words{"topo", machine, "-o", "Y"}}) {
        std::filesystem::remove(sandbox.path("kept.svg"));
        writeFile(sandbox.path("kept.svg"), "precious");
        std::filesystem::permissions(sandbox.path("kept.svg"), Perms::owner_read);
        expectError(withFiles(command, "", "kept.svg"), "read-only");
        EXPECT_TRUE(textOf("kept.svg") == "precious") << command[0];
    }
}

TEST_F(Outputs, NoneCarriesACharacterThatDrivesATerminalOrBreaksXml)
{
    const std::string picture = sandbox.path("picture.svg");
    for (const std::string odd : {"\uFFFF", "\xC2\x9B", "\x9B"}) {
        writeFile(file,
                  replaced(readFile(GRAPHTUNE_SOURCE "/tests/data/kinds.dot"), "plain_kernel", "at" + odd + "tend"));
        EXPECT_THAT(graphtune({"info", "--nodes", file}).output, HasSubstr("at?tend"));
        EXPECT_THAT(graphtune({"info", "--nodes", "--json", file}).output, Not(HasSubstr(odd + "tend")));
        graphtune({"export", file, "-o", picture});
        EXPECT_TRUE(readFile(picture).contains("at?tend"));
        writeFile(file, replaced(readFile(machine), "nic_0", "ni" + odd + "c_0"));
        EXPECT_TRUE(graphtune({"topo", "--svg", file}).output.contains("ni?c_0"));
    }
}

} // namespace
} // namespace graphtune::test
