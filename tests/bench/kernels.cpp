// bench-kernels [COUNT [FIRST-SEED]]: random OpenCL kernels, alone and under the tuner. It fails if one crashes
// or gives another result.

#include "core/base/text.h"
#include "core/session/demo.h"
#include "core/session/tuner/tuner.h"
#include "tests/support/live_run.h"
#include "tests/support/random_kernels.h"

#include <fmt/ranges.h>

using namespace graphtune;
using namespace graphtune::test;

namespace {

struct Seen {
    bool hasKnobs = false;
    bool metData = false; ///< Another size ran on the program's data.
    std::set<Objection> objections;
};

Seen seenIn(const Capture& capture)
{
    Seen seen;
    const auto& graph = capture.graphs().at(0);
    seen.hasKnobs = !graph.graph->nodes[0].kernel.groupSizeHazard;
    seen.metData = std::ranges::count(graph.samples, Arm::Variant, &Sample::arm) > 0;
    for (const auto& trial : graph.searchTrials)
        for (const auto& each : trial.start.outcome.ruledOut)
            seen.objections.insert(each.objection);
    return seen;
}

std::string_view verdictOn(const RandomKernel& kernel, const PrivateDirectory& scratch)
{
    const std::string file = scratch.path() / "kernel.cl";
    writeFile(file, kernel.source);
    auto options = demoSession({});
    auto& command = options.process.command;
    command = {shippedFile("tests/opencl-kernel"), file, kernel.options, "400"};
    command.insert(command.end(), kernel.sizes.begin(), kernel.sizes.end());
    if (kernel.dataComeLate)
        command.emplace_back("late");
    const auto alone = runToEnd(options.process);
    if (alone.status != 0)
        return "fails alone";

    LiveRun run(options);
    Tuner tuner({.launches = 80, .resume = false, .graph = {}}, run.session().claim());
    for (; !run.capture().ending(); run.takeNews(std::chrono::milliseconds(20)))
        tuner.advance(run.capture());
    if (run.capture().ending()->signal != 0)
        return "CRASHED";
    if (run.output() != alone.output)
        return runToEnd(options.process).output == alone.output ? "CHANGED" : "unsteady alone";
    const auto seen = seenIn(run.capture());
    if (!seen.hasKnobs)
        return "declined by the scanner";
    if (seen.objections.contains(Objection::DependsOnOrder) || seen.objections.contains(Objection::NotRehearsed))
        return "declined by the rehearsal";
    if (!seen.metData)
        return "searched, and no size was promising";
    return seen.objections.empty() ? "tuned" : "tuned, with some sizes ruled out";
}

} // namespace

int main(int argc, char** argv)
try {
    const std::uint32_t count = argc > 1 ? std::stoul(argv[1]) : 300;
    const std::uint32_t first = argc > 2 ? std::stoul(argv[2]) : 1;
    const PrivateDirectory scratch;
    std::map<std::string_view, int> verdicts;
    for (auto seed = first; seed < first + count; ++seed) {
        const auto verdict = verdictOn(randomKernel(seed), scratch);
        fmt::print(stderr, "Kernel {}: {}\n", seed, verdict);
        ++verdicts[verdict];
    }
    fmt::print("{} under the tuner: {}\n", counted(count, "random kernel"), verdicts);
    return verdicts.contains("CRASHED") || verdicts.contains("CHANGED") ? 1 : 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
