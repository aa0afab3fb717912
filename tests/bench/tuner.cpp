// bench-tuner [search | identical | recipe | slowdown]: the tuner on real OpenCL programs.

#include "core/session/tuner/tuner.h"
#include "core/base/clock.h"
#include "core/base/text.h"
#include "core/formats/recipe_file.h"
#include "core/session/demo.h"
#include "tests/bench/timing.h"

#include <fmt/ranges.h>

#include <cmath>

using namespace graphtune;
using namespace graphtune::test;
using namespace std::chrono_literals;

namespace {

SessionOptions programNamed(const std::string& name)
{
    auto options = demoSession({"--opencl"});
    if (name != "demo")
        options.process.command = {shippedFile("tests/opencl-workloads"), name};
    return options;
}

Trial tried(LiveRun& run, const Edits& edits, std::uint64_t launches, bool traced = false)
{
    TrialRunner runner(run.session().claim());
    runner.start(run.capture(), std::array{GraphId()}, edits, {.launches = launches, .traced = traced});
    std::optional<TrialRunner::Result> result;
    run.waitUntil([&] { return (result = runner.finish(run.capture())).has_value(); });
    return result->trial;
}

Tuner tuned(LiveRun& run, std::optional<std::uint64_t> launches)
{
    Tuner tuner({.launches = launches, .resume = false, .graph = {}}, run.session().claim());
    for (; tuner.isRunning(); run.takeNews(50ms))
        tuner.advance(run.capture());
    return tuner;
}

/// Each kernel's best size by its own median time in 30 launches. The kernels run one at a time, so their sweeps share
/// launches here; a sweep of each in turn would find the same.
Edits fullSweep(LiveRun& run, std::span<const Knob> knobs, const std::vector<std::vector<Value>>& sizes)
{
    const auto& graph = *run.graph().graph;
    std::vector<std::pair<double, Value>> best(knobs.size(), {HUGE_VAL, {}});
    const auto editsAt = [&](auto sizeOf) {
        Edits edits;
        for (std::size_t knob = 0; knob < knobs.size(); ++knob)
            for (const NodeId id : knobs[knob].nodes)
                setEdit(graph, edits, {id, Attribute::WorkGroupSize}, sizeOf(knob));
        return edits;
    };
    for (std::size_t at = 0; at < std::ranges::max(sizes, {}, &std::vector<Value>::size).size(); ++at) {
        const auto sizeOf = [&](std::size_t knob) { return sizes[knob][at % sizes[knob].size()]; };
        const auto trial = tried(run, editsAt(sizeOf), 30, true);
        for (std::size_t knob = 0; knob < knobs.size(); ++knob) {
            std::vector<double> times;
            for (const auto& launch : trial.nodeTimes)
                for (const auto& span : launch.spans)
                    if (std::ranges::count(knobs[knob].nodes, span.node) > 0)
                        times.push_back(static_cast<double>(span.nanoseconds));
            best[knob] = std::min(best[knob], {quantile(times, 0.5), sizeOf(knob)});
        }
    }
    return editsAt([&](std::size_t knob) { return best[knob].second; });
}

void againstFullSweep()
{
    fmt::print("| Program | Launches: tuner, sweep | Speedup: tuner | Sweep | Share of its gain | Driver's own sizes | "
               "Tuner over those | Output |\n"
               "|---|---|---|---|---|---|---|---|\n");
    for (const auto* name : {"demo", "layers", "wave"}) {
        LiveRun run(programNamed(name));
        run.waitForLaunches(20);
        const auto& graph = *run.graph().graph;
        const auto knobs = knobsOf(graph, {}, false);
        std::vector<std::vector<Value>> sizes;
        std::uint64_t sweepLaunches = 0;
        Edits automatic;
        for (const auto& knob : knobs) {
            sweepLaunches += 30 * sizes.emplace_back(powerOfTwoGroups(graph, knob.nodes)).size();
            for (const NodeId id : knob.nodes)
                setEdit(graph, automatic, {id, knob.kind}, {});
        }
        const auto tuner = tuned(run, sweepLaunches / 5);
        const std::array candidates{tuner.searches().front().edits(run.capture()), fullSweep(run, knobs, sizes),
                                    automatic};
        // In turns, since how much an edit gains changes with the machine's state.
        std::array<std::vector<double>, 3> ratios;
        for (int round = 0; round < 120; ++round)
            for (std::size_t at = 0; at < candidates.size(); ++at)
                std::ranges::copy(tried(run, candidates.at(at), 60).comparison.ratios(),
                                  std::back_inserter(ratios.at(at)));
        const auto speedup = [&](std::size_t at) { return quantile(ratios.at(at), 0.5); };
        fmt::print("| {} | {}, {} | {:.2f}× | {:.2f}× | {:.0f}% | {:.2f}× | {:.2f}× | {} |\n", name, tuner.launches(),
                   sweepLaunches, speedup(0), speedup(1), 100 * (1 - 1 / speedup(0)) / (1 - 1 / speedup(1)), speedup(2),
                   speedup(0) / speedup(2),
                   run.finish().contains("WRONG") || !run.output().contains("identical") ? "WRONG" : "bit-identical");
        std::fflush(stdout);
    }
}

void identicalVariants()
{
    LiveRun run(programNamed("demo"));
    run.waitForLaunches(20);
    std::map<std::string_view, int> verdicts;
    for (int comparison = 0; comparison < 100; ++comparison)
        ++verdicts[verdictName(tried(run, {}, 400).comparison.estimate().verdict)];
    fmt::print("100 comparisons of the demo's buffer with an identical one, 400 launches each: {}\n", verdicts);
}

void wholeProcess(const PrivateDirectory& scratch)
{
    const std::string file = scratch.path() / "recipe.json";
    {
        LiveRun run(programNamed("demo"));
        saveRecipe(tuned(run, 500).recipe(run.capture()), file);
    }
    const auto alone = demoSession({"--opencl", "--frames", "3000"}).process;
    auto withRecipe = alone;
    withRecipe.command.insert(withRecipe.command.begin(),
                              {shippedFile("bin/graphtune"), "run", "--recipe", file, "--"});
    const Schedule schedule{1, 1};
    Comparison comparison(schedule);
    for (std::uint64_t turn = 0; turn < 120 && comparison.estimate().verdict != Verdict::Faster; ++turn)
        comparison.add(turn, schedule.armOf(turn),
                       secondsFor(schedule.armOf(turn) == Arm::Variant ? withRecipe : alone));
    const auto& estimate = comparison.estimate();
    fmt::print("3,000 frames of the demo as a whole process, with its recipe: {:.2f}× (95% interval {:.2f} to {:.2f}), "
               "from {} pairs of runs\n",
               *estimate.speedup, estimate.interval->low, estimate.interval->high, estimate.pairs);
}

/// With an empty kernel cache, so that every new size is compiled. The program's pace without the search is taken from
/// the quarter-seconds in which no trial ran.
void slowdownByDefault(const PrivateDirectory& scratch)
{
    constexpr Moment stretch = 250'000'000;
    auto options = programNamed("wave");
    options.process.environment["POCL_CACHE_DIR"] = scratch.path() / "kernels";
    LiveRun run(options);
    run.waitForLaunches(20);
    const auto first = run.graph().launchCounts.size() - 1;
    const auto tuner = tuned(run, std::nullopt);
    const auto counts = std::span(run.graph().launchCounts).subspan(first);
    double quietTime = 0;
    double quietLaunches = 0;
    for (auto from = counts.begin(), to = from; to != counts.end(); ++to) {
        if (to->at < from->at + stretch)
            continue;
        const auto overlaps = [&](const Trial& trial) {
            return trial.start.launch <= to->total + 1 && trial.end->launch >= from->total;
        };
        if (std::ranges::none_of(run.graph().searchTrials, overlaps)) {
            quietTime += static_cast<double>(to->at - from->at);
            quietLaunches += static_cast<double>(to->total - from->total);
        }
        from = to;
    }
    const auto time = static_cast<double>(counts.back().at - counts.front().at);
    fmt::print(
        "A default search of wave, compiling every size: {} in {:.0f} s, and the program was slowed by {:.1f}%\n",
        verdictName(tuner.verdict()), time / 1e9,
        100 *
            (time / static_cast<double>(counts.back().total - counts.front().total) / (quietTime / quietLaunches) - 1));
}

} // namespace

int main(int argc, char** argv)
try {
    const auto wanted = [&](std::string_view name) { return argc < 2 || name == argv[1]; };
    const PrivateDirectory scratch;
    if (wanted("search"))
        againstFullSweep();
    if (wanted("identical"))
        identicalVariants();
    if (wanted("recipe"))
        wholeProcess(scratch);
    if (wanted("slowdown"))
        slowdownByDefault(scratch);
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
