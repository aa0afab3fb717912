#pragma once

#include "core/formats/open_file.h"
#include "tests/e2e/cli.h"

#include <csignal>

namespace graphtune::test {

class Live : public Cli {
protected:
    using Words = std::vector<std::string>;

    static Words joined(Words first, const Words& rest)
    {
        first.insert(first.end(), rest.begin(), rest.end());
        return first;
    }

    static Words graphProgram(const Words& arguments)
    {
        return joined({shippedFile("tests/graph-program")}, arguments);
    }

    static bool eventually(const std::function<bool()>& condition)
    {
        for (int tries = 0; tries < 9000 && !condition(); ++tries)
            ::usleep(10'000);
        return condition();
    }

    static Capture opened(const std::string& path)
    {
        Progress progress;
        return openFile(path, progress);
    }

    /// Runs the program so that its pid and its output end up in files.
    Words observed(const Words& program) const
    {
        return joined({"sh", "-c", R"(echo $$ >"$0.pid"; exec "$@" >"$0")", sandbox.path("output")}, program);
    }

    std::string textOf(const std::string& name) const
    {
        return std::filesystem::exists(sandbox.path(name)) ? readFile(sandbox.path(name)) : "";
    }

    void signal(const std::string& pidFile, int number) const
    {
        ASSERT_TRUE(eventually([&] { return !textOf(pidFile).empty(); }));
        ::kill(static_cast<pid_t>(toInteger(trimmed(textOf(pidFile))).value_or(INT32_MAX)), number);
    }

    void expectCorrectEnd() const
    {
        signal("output.pid", SIGTERM);
        eventually([&] { return !textOf("output").empty(); });
        EXPECT_EQ(textOf("output"), "correct\n");
    }

    const std::string cli = shippedFile("bin/graphtune");
    const std::string recipe = sandbox.path("recipe.json");
};

} // namespace graphtune::test
