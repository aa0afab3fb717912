#include "core/base/files.h"
#include "core/base/text.h"
#include "core/record/channel.h"
#include "core/session/process.h"
#include "core/session/session.h"
#include "core/session/shell_words.h"
#include "tests/support/checks.h"

#include <fcntl.h>

namespace graphtune::test {
namespace {

TEST(CommandLine, IsSplitAsAShellWould)
{
    const auto options = parseCommandLine(" A=1 B='x y' ~/run --name=\"a \\\"b\\\"\" '$HOME; |' c\\ d '' \\\n C=2");
    EXPECT_EQ(options.environment, (Environment{{"A", "1"}, {"B", "x y"}}));
    EXPECT_THAT(options.command,
                ElementsAre(environmentValue("HOME") + "/run", "--name=a \"b\"", "$HOME; |", "c d", "", "C=2"));
}

TEST(CommandLine, WhatOnlyAShellCouldDoIsRefused)
{
    for (const auto* line : {"a | b", "a > log", "a && b", "a $HOME", "a \"$(b)\""})
        EXPECT_THAT(errorOf([&] { parseCommandLine(line); }), HasSubstr("not run by a shell")) << line;
    EXPECT_THAT(errorOf([] { parseCommandLine("a 'b"); }), HasSubstr("never closed"));
    EXPECT_THAT(errorOf([] { parseCommandLine("A=1 "); }), HasSubstr("Type the command"));
}

TEST(Session, AFailureOnItsThreadIsAProblemAndAnEnd)
{
    struct Failing : Program {
        std::vector<pollfd> pollRequests() const override { return {}; }
        void carryOut(const Request& /*request*/) override {}
        void collect(SessionNews& /*news*/) override { throw std::length_error("too long"); }
    };
    const auto news = Session(std::make_unique<Failing>()).takeNews(std::chrono::seconds(60));
    EXPECT_THAT(news.problems, ElementsAre(HasSubstr("too long")));
    EXPECT_TRUE(std::get<ProgramEnded>(news.records.at(0)).lost);
}

TEST(Channel, CarriesLinesLargerThanTheSocketHoldsWithoutBlocking)
{
    const PrivateDirectory directory;
    const auto listener = Channel::listen(directory.path() / "socket");
    auto client = Channel::connect(directory.path() / "socket").value();
    auto server = Channel::accept(listener).value();
    const std::string large(5'000'000, 'x');
    client.send(large);
    client.send("after");
    EXPECT_GT(client.unsentBytes(), 0);
    std::vector<std::string> lines;
    for (; lines.size() < 2; client.flush())
        std::ranges::move(server.receive(), std::back_inserter(lines));
    EXPECT_TRUE(lines == (std::vector<std::string>{large, "after"}));
    EXPECT_EQ(std::filesystem::status(directory.path()).permissions(), std::filesystem::perms::owner_all);
}

TEST(Channel, LeavesADescriptorAloneOnceTheProgramHasReusedItsNumber)
{
    const PrivateDirectory directory;
    const auto listener = Channel::listen(directory.path() / "socket");
    Descriptor programs;
    {
        auto channel = Channel::connect(directory.path() / "socket").value();
        programs = Descriptor(::dup2(Descriptor(::open("/dev/null", O_WRONLY)).get(), channel.pollRequest().fd));
        channel.send("line");
        EXPECT_FALSE(channel.isOpen());
    }
    EXPECT_NE(::fcntl(programs.get(), F_GETFD), -1);
}

} // namespace
} // namespace graphtune::test
