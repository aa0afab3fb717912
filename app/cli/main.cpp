#include "app/cli/commands.h"

#include <CLI/CLI.hpp>

using namespace graphtune;

namespace {

class CommandLine {
public:
    CommandLine()
    {
        m_app.set_version_flag("--version", "graphtune " GRAPHTUNE_VERSION);
        m_app.require_subcommand(0, 1);

        auto* capture = add("capture", "Run a program, and record its graphs, launches and timings", runCapture,
                            "graphtune capture -o run.graphtune -- python3 train.py");
        addOutput(capture)->required();

        auto* info =
            add("info", "Summarize a capture or a CUDA graph dump", runInfo, "graphtune info --nodes run.graphtune");
        info->add_option("FILE", m_arguments.file)->required();
        info->add_flag("--nodes", m_arguments.nodes, "List every node");

        auto* apply =
            add("apply", "Edit a running program's graph and compare; on a file, predict the result", runApply,
                "graphtune apply --set 'gemm*:priority=-1' -- ./server\n"
                "  graphtune apply --set '3-7:carveout=50' dump.dot");
        apply->add_option("FILE", m_arguments.file);
        apply
            ->add_option("--set", m_arguments.edits,
                         "NODES:ATTRIBUTE=VALUE; NODES are numbers, ranges or name patterns")
            ->required()
            ->allow_extra_args(false);
        apply
            ->add_option("--graph", m_arguments.graphNumber,
                         "Which graph, from 1; by default the first that has those kernels")
            ->check(CLI::Range(1, INT32_MAX));
        apply->add_flag("--risky", m_arguments.risky, "Confirm edits that can change the program's results");
        apply->add_flag("--node-priority", m_arguments.nodePriority, "On a dump, assume the USE_NODE_PRIORITY flag");
        addLaunches(apply);
        addOutput(apply);

        auto* demo = add("demo", "Run the demo, apply one edit, and say whether it helped", runDemo,
                         "graphtune demo -- --opencl");
        addLaunches(demo);
        addOutput(demo);

        add("attributes", "List the attributes that can be edited", runAttributes, "graphtune attributes --json");
    }

    int run(const std::vector<std::string>& words)
    {
        const auto separator = std::ranges::find(words, "--");
        if (separator != words.end())
            m_arguments.program.assign(separator + 1, words.end());
        try {
            m_app.parse(std::vector(std::make_reverse_iterator(separator), words.rend()));
        } catch (const CLI::Success& request) {
            return m_app.exit(request);
        } catch (const CLI::ParseError& error) {
            throw Error("{}. A program goes after --; see --help.", error.what());
        }
        if (!m_chosen)
            throw Error("Name a command.\n{}", m_app.help());
        return m_chosen(m_arguments);
    }

private:
    using Runner = int (*)(const Arguments&);

    CLI::App* add(const char* name, const char* summary, Runner runner, const std::string& example)
    {
        auto* command = m_app.add_subcommand(name, summary);
        command->footer("Example:\n  " + example);
        command->callback([this, runner] { m_chosen = runner; });
        command->add_flag("--json", m_arguments.json,
                          "Print one JSON document; a program's output goes to standard error");
        return command;
    }

    CLI::Option* addOutput(CLI::App* command)
    {
        return command->add_option("-o,--output", m_arguments.output, "The capture file to write")
            ->check([](const std::string& path) { return path.empty() ? "the name is empty" : ""; });
    }

    void addLaunches(CLI::App* command)
    {
        command->add_option("--launches", m_arguments.launches, "Revert after at least this many compared launches")
            ->capture_default_str()
            ->check(CLI::Range(1, INT32_MAX));
    }

    CLI::App m_app{"Shows and tunes the GPU graphs inside a running program.", "graphtune"};
    Arguments m_arguments;
    Runner m_chosen = nullptr;
};

} // namespace

int main(int argc, char** argv)
try {
    return CommandLine().run({argv + 1, argv + argc});
} catch (const std::exception& error) {
    printMessage(error.what());
    return errorExit;
}
