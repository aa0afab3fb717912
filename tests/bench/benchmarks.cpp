// Prints ratios between things that are timed in the same run. All graphs here are synthetic.

#include "core/base/text.h"
#include "core/live/demo.h"
#include "tests/support/live_run.h"

#include <random>

using namespace graphtune;
using namespace graphtune::test;

namespace {

double secondsFor(const ProcessOptions& options)
{
    const auto start = std::chrono::steady_clock::now();
    const auto finished = runToEnd(options, std::chrono::minutes(10));
    if (finished.status != 0)
        throw Error("{} failed: {}", options.command[0], finished.errors);
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// A repeated block with a fork in it, or lanes that wait for each other at random and never all join.
std::string syntheticDump(std::string_view shape, int count)
{
    std::string text = "digraph dot {\nsubgraph cluster_1 {\n";
    for (int node = 0; node < count; ++node)
        text += fmt::format(
            "\"graph_1_node_{0}\"[shape=\"record\" label=\"{{KERNEL\n| {{ID | {0} | _Z5step{1}PKfPf"
            "\\<\\<\\<64,256,0\\>\\>\\>}}\n| {{{{node handle | func handle}} | {{0x{0:016X} | 0x{1:016X}}}}}\n"
            "| {{cooperative | 0}}\n| {{priority | 0}}\n}}\"];\n",
            node, node % 9);
    const auto connect = [&](int from, int to) {
        if (from >= 0)
            text += fmt::format("\"graph_1_node_{}\" -> \"graph_1_node_{}\";\n", from, to);
    };
    std::mt19937 random(1);
    for (int node = 1; node < count; ++node) {
        const bool lanes = shape == "lanes";
        connect(node - (lanes ? 3 : node % 9 == 2 ? 2 : 1), node);
        if (lanes ? random() % 4 == 0 : node % 9 == 3)
            connect(node - (lanes ? 4 + static_cast<int>(random() % 25) : 2), node);
    }
    return text + "}\n}\n";
}

void openDumps(const PrivateDirectory& scratch)
{
    constexpr int largestForDot = 5000;
    fmt::print(
        "| Dump | `info` | Window | Window against `dot -Tsvg` | `info` against `gc` |\n|---|---|---|---|---|\n");
    const std::string file = scratch.path() / "dump.dot";
    const std::string picture = scratch.path() / "picture";
    for (const auto* shape : {"blocks", "lanes"}) {
        for (const int nodes : {100, 5000, 50'000}) {
            writeFile(file, syntheticDump(shape, nodes));
            const double info = secondsFor({.command = {shippedFile("bin/graphtune"), "info", file}});
            const double window =
                secondsFor({.command = {shippedFile("bin/graphtune-gui"), "--screenshot", picture, file},
                            .environment = {{"QT_QPA_PLATFORM", "offscreen"}, {"XDG_CONFIG_HOME", scratch.path()}}});
            const auto againstDot =
                nodes > largestForDot
                    ? "not run"
                    : fmt::format("{:.1f}× as fast",
                                  secondsFor({.command = {"dot", "-Tsvg", "-o", picture, file}}) / window);
            fmt::print("| {}, {} nodes | {:.2f} s | {:.2f} s | {} | {:.1f}× the time |\n", shape, nodes, info, window,
                       againstDot, info / secondsFor({.command = {"gc", file}}));
            std::fflush(stdout);
        }
    }
}

/// Whole runs of the demo, alone and under `graphtune capture`, in random order.
void captureOverhead(const PrivateDirectory& scratch)
{
    constexpr std::uint64_t runs = 80;
    const auto alone = demoSession({"--frames", "2000"}).process;
    auto watched = alone;
    watched.command.insert(watched.command.begin(),
                           {shippedFile("bin/graphtune"), "capture", "-o", scratch.path() / "capture", "--"});
    fmt::print("\n{}\n", split(runToEnd(alone).output, "\n").at(0));
    const Schedule schedule{1, 1};
    Comparison comparison(schedule);
    for (std::uint64_t run = 0; run < runs; ++run)
        comparison.add(run, schedule.armOf(run), secondsFor(schedule.armOf(run) == Arm::Variant ? watched : alone));
    const auto& estimate = comparison.estimate();
    const auto interval = estimate.interval.value_or(Interval());
    const auto cost = [](double speedup) { return 100 * (1 / speedup - 1); };
    fmt::print("Capturing it costs {:+.1f}% of its run time (95% interval {:+.1f}% to {:+.1f}%, {} pairs of runs).\n",
               cost(estimate.speedup.value_or(1)), cost(interval.high), cost(interval.low), estimate.pairs);
}

} // namespace

int main(int argc, char** argv)
try {
    const std::string_view only = argc > 1 ? argv[1] : "";
    const PrivateDirectory scratch;
    if (only.empty() || only == "dumps")
        openDumps(scratch);
    if (only.empty() || only == "overhead")
        captureOverhead(scratch);
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
