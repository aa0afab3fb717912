#include "app/cli/caught_signals.h"
#include "app/cli/command_files.h"
#include "app/cli/command_line.h"
#include "app/cli/commands.h"
#include "app/cli/tuning/commands.h"
#include "core/base/signals.h"
#include "core/session/remote/server.h"

using namespace graphtune;

namespace {

class CommandLine {
public:
    CommandLine()
    {
        m_app.set_version_flag("--version", "graphtune " GRAPHTUNE_VERSION);
        m_app.require_subcommand(0, 1);
        m_app.footer("Examples:\n"
                     "  graphtune demo\n"
                     "  graphtune capture -o run.graphtune -- python3 train.py\n"
                     "  graphtune doctor run.graphtune\n"
                     "  graphtune tune --help");

        auto* capture = add("capture", "Run a program, and record its graphs, launches and timings", runCapture,
                            "graphtune capture -o run.graphtune -- python3 train.py");
        addOutput(capture)->required();
        capture->add_option("--node-times", m_arguments.tracedLaunches, "Time every node in N launches of each graph")
            ->check(CLI::Range(1, 1000));
        addRecipe(capture);
        addPlace(capture);

        auto* run = add("run", "Run a program with a recipe's edits, and no timing", runWithRecipe,
                        "graphtune run --recipe server.recipe.json -- ./server");
        addRecipe(run)->required();
        addPlace(run);

        auto* info = add("info", "Summarize a capture, a graph dump or a trace", runInfo,
                         "graphtune info --nodes run.graphtune");
        info->add_option("FILE", m_arguments.files, "One file, or those of a job's ranks")->required();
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
        apply->add_flag("--all-ranks", m_arguments.allRanks, "Also edit every graph that is identical to it");
        apply->add_option("--save-recipe", m_arguments.recipeToSave, "Keep the edits in this file, for later runs");
        addRecipe(apply);
        addPlace(apply);
        apply->add_flag("--node-priority", m_arguments.nodePriority, "On a dump, assume the USE_NODE_PRIORITY flag");
        addLaunches(apply);
        addOutput(apply);

        auto* demo = add("demo", "Run the demo, apply one edit, and say whether it helped", runDemo,
                         "graphtune demo -- --opencl");
        addLaunches(demo);
        addOutput(demo);
        addHost(demo);

        for (const auto declare :
             {addNodesCommand, addExportCommand, explain::addDiffCommand, explain::addDoctorCommand})
            declare([this](const char* name, const char* summary, const std::string& example, const auto& run) {
                return add(name, summary, [run](const Arguments& arguments) { return run(arguments.json); }, example);
            });
        addTuning();
        addTopo();
        addPartition();
        add("attributes", "List the attributes that can be edited", runAttributes, "graphtune attributes --json");
        add("serve", "What ssh starts on another host", [](const Arguments&) { return serveOneJob(), 0; }, {})
            ->group("");
        add("manual", "Print the man page", [this](const Arguments&) { return printDocument(manualPage(m_app)), 0; },
            {})
            ->group("");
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
        requireSafeOutputs(m_arguments);
        return m_chosen(m_arguments);
    }

private:
    using Runner = std::function<int(const Arguments&)>;

    CLI::App* add(const char* name, const char* summary, const Runner& runner, const std::string& example)
    {
        auto* command = m_app.add_subcommand(name, summary);
        command->footer("Example:\n  " + example);
        command->callback([this, runner] { m_chosen = runner; });
        command->add_flag("--json", m_arguments.json,
                          "Print one JSON document; a program's output goes to standard error");
        return command;
    }

    void addTuning()
    {
        auto* tune = add("tune", "Search for faster settings while a program runs, and keep them as a recipe", runTune,
                         "graphtune tune -o server.recipe.json -- ./server\n"
                         "  graphtune tune -o demo.recipe.json --launches 500 --stop -- graphtune-demo");
        tune->add_option("-o,--output", m_arguments.recipeToSave, "The recipe to write")->required()->check(notEmpty);
        addLaunches(tune)->default_str("")->description(
            "Use this many launches freely, rather than slow the program by at most 10%");
        tune->add_flag("--windows", m_arguments.windows, "Also try access policy windows");
        tune->add_flag("--time-nodes", m_arguments.timesNodes, "First ask CUPTI or the ROCm tracer where the time is");
        tune->add_flag("--fresh", m_arguments.fresh, "Do not go on from a search that an earlier run left unfinished");
        tune->add_option("--capture", m_arguments.output, "Also save a capture");

        auto* sweep =
            add("sweep", "Time each value of one attribute while a program runs", runSweep,
                "graphtune sweep --over 'blur_*:work-group' --value 64x4 --value 256x1 --stop -- graphtune-demo");
        sweep->add_option("--over", m_arguments.edits, "NODES:ATTRIBUTE")
            ->required()
            ->expected(1)
            ->allow_extra_args(false);
        sweep->add_option("--value", m_arguments.values, "A value to try; by default the usual ones")
            ->allow_extra_args(false);
        addLaunches(sweep)->default_str("100")->description("For each value");
        addRecipe(sweep);
        addOutput(sweep);
        for (auto* command : {tune, sweep}) {
            command->add_flag("--stop", m_arguments.stopAfter, "Stop the program afterwards");
            addPlace(command);
        }

        auto* compare = add("compare", "Compare the launch times of two captures; exits with 1 on a regression",
                            runCompare, "graphtune compare --threshold 3 main.graphtune branch.graphtune");
        compare->add_option("FILES", m_arguments.files, "The earlier capture, then the later one")
            ->required()
            ->expected(2);
        compare
            ->add_option("--threshold", m_arguments.thresholdPercent, "The slowdown, in percent, that is a regression")
            ->capture_default_str()
            ->check(CLI::Range(0.0, 1e6));

        auto* code = add("code", "Write a recipe's edits as C++ or Python, for your own program", runCode,
                         "graphtune code model.recipe.json -o tuned.py");
        code->add_option("RECIPE", m_arguments.file)->required();
        addOutput(code)->required()->description("Python if it ends in .py, or else a C++ header");
    }

    static std::string notEmpty(const std::string& path) { return path.empty() ? "the name is empty" : ""; }

    void addTopo()
    {
        auto* topo =
            add("topo", "Show this machine's interconnect, or a saved one", runTopo,
                "graphtune topo --measure -o machine.graphtune\n  nvidia-smi topo -m | graphtune topo --best 4 -");
        topo->add_option("FILE", m_arguments.files, "Captures or tools' output about one machine; - is standard input");
        topo->add_flag("--measure", m_arguments.measure,
                       "Time copies between the GPUs and with the host, and check the bytes");
        topo->add_option("--best", m_arguments.best, "Print the line that gives a job the best N GPUs")
            ->check(CLI::Range(1, INT32_MAX));
        topo->add_option("--compare", m_arguments.compareWith, "Say how this other topology differs")
            ->allow_extra_args(false);
        topo->add_flag("--svg", m_arguments.svg, "Print the diagram")->excludes("--json");
        topo->add_option("--time-limit", m_arguments.timeLimit, "Seconds after which a silent probe counts as hung")
            ->capture_default_str()
            ->check(CLI::Range(1, 3600));
        addHost(topo);
        addOutput(topo)->description("Also save the diagram, if the name ends in .svg, or else a capture");
    }

    void addPartition()
    {
        auto* partition =
            add("partition", "Show how devices can be split, or run an OpenCL program on a part of one", runPartition,
                "graphtune partition --counts 6,2\n  graphtune partition --equally 2 --on 1 -- ./solver\n  graphtune "
                "partition --scale -- ./solver");
        auto* how = partition->add_option_group("Split")->require_option(0, 1);
        how->add_option("--equally", m_arguments.splits[SplitMode::Equally], "Into parts of N compute units each");
        how->add_option("--counts", m_arguments.splits[SplitMode::ByCounts], "Into parts of N,N… compute units");
        how->add_option("--affinity", m_arguments.splits[SplitMode::ByAffinity], "By numa, l4, l3, l2, l1 or next");
        how->add_flag("--scale", m_arguments.scale, "Run the program on 1, 2, 4… compute units, stopping it each time");
        partition->add_option("--device", m_arguments.device, "Which device, from 0; by default the first that can")
            ->check(CLI::Range(0, INT32_MAX));
        partition->add_option("--on", m_arguments.part, "The sub-device for the program, from 0")
            ->check(CLI::Range(0, INT32_MAX));
        addLaunches(partition)->description("With --scale, the timed launches of each run");
        addOutput(partition);
        addPlace(partition);
    }

    void addHost(CLI::App* command)
    {
        command->add_option("--host", m_arguments.host, "Do it on [USER@]HOST[:FOLDER], through ssh");
    }

    void addPlace(CLI::App* command)
    {
        addHost(command);
        command->add_option("--in", m_arguments.folder, "The folder to start the program in");
    }

    CLI::Option* addRecipe(CLI::App* command)
    {
        command->add_flag("--risky", m_arguments.risky, "Confirm edits that can change the program's results");
        return command->add_option("--recipe", m_arguments.recipe, "Start the program with these edits")
            ->check(CLI::ExistingPath);
    }

    CLI::Option* addOutput(CLI::App* command)
    {
        return command->add_option("-o,--output", m_arguments.output, "The capture file to write")->check(notEmpty);
    }

    CLI::Option* addLaunches(CLI::App* command)
    {
        return command
            ->add_option("--launches", m_arguments.launches, "Revert after at least this many compared launches")
            ->capture_default_str()
            ->each([this](const std::string&) { m_arguments.launchesGiven = true; })
            ->check(CLI::Range(1, INT32_MAX));
    }

    CLI::App m_app{"Shows and tunes the GPU graphs inside a running program.", "graphtune"};
    Arguments m_arguments;
    Runner m_chosen;
};

} // namespace

int main(int argc, char** argv)
try {
    // A write past `ulimit -f` then fails like one to a full disk.
    outliveSignal(SIGXFSZ);
    const int status = CommandLine().run({argv + 1, argv + argc});
    if (status < 0)
        endBySignal(-status);
    return status;
} catch (const Interrupted& interruption) {
    endBySignal(interruption.signal);
} catch (const std::bad_alloc&) {
    printMessage(outOfMemory);
    return errorExit;
} catch (const std::exception& error) {
    printMessage(error.what());
    return errorExit;
}
