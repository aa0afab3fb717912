#include "app/cli/json.h"
#include "app/cli/program_run.h"
#include "app/cli/tuning/commands.h"
#include "core/base/text.h"
#include "core/formats/recipe_file.h"
#include "core/session/tuner/tuner.h"

namespace graphtune {
namespace {

std::string tunerReport(const Tuner& tuner, const Capture& capture, Style style)
{
    Json json{
        {"verdict", verdictName(tuner.verdict())}, {"speedup", tuner.speedup(capture)}, {"launches", tuner.launches()},
        {"finished", tuner.isFinished()},          {"status", tuner.status()},          {"graphs", Json::array()}};
    std::string text;
    for (const auto& search : tuner.searches()) {
        const auto& name = capture.graphs()[search.graph].graph.frame().name;
        const auto& estimate = search.state.estimate;
        text += fmt::format("{}: {}\n", name, search.conclusion());
        auto edits = Json::array();
        for (const auto& [choice, share] :
             search.state.confirmed ? search.state.largestFirst() : std::vector<SharedChoice>()) {
            const auto& knob = search.setup.knobs[choice.knob];
            text += fmt::format("  {:>4}  {}\n", share ? fmt::format("{:.0f}%", 100 * *share) : "",
                                describeChoice(search.setup.knobs, choice));
            edits.push_back({{"attribute", describe(knob.attribute).key},
                             {"value", formatValue(knob.attribute, knob.values[choice.value])},
                             {"nodes", knob.nodes},
                             {"share", orNull(share)}});
        }
        for (const auto& line : search.objections(capture))
            text += fmt::format("  {}\n", line);
        json["graphs"].push_back(
            {{"graph", name},
             {"confirmed", search.state.confirmed},
             {"conclusion", search.conclusion()},
             {"speedup", orNull(estimate.speedup)},
             {"interval", estimate.interval ? Json{estimate.interval->low, estimate.interval->high} : Json()},
             {"resolution", orNull(estimate.resolution())},
             {"launches", search.state.launches},
             {"resumedLaunches", search.resumedLaunches},
             {"ruledOut", search.objections(capture)},
             {"edits", edits}});
    }
    text += fmt::format("Verdict: {}, after {}.{}\n", verdictName(tuner.verdict()),
                        counted(tuner.launches(), "launch", "launches"),
                        tuner.isFinished() && !tuner.searches().empty() ? "" : " " + tuner.status());
    return style == Style::Json ? dump(json) : printable(text);
}

} // namespace

int runTune(const Arguments& arguments)
{
    const auto file = ownFile(arguments.recipeToSave);
    Tuner tuner({.launches = arguments.launchesGiven ? std::optional(arguments.launches) : std::nullopt,
                 .windows = arguments.windows,
                 .timesNodes = arguments.timesNodes,
                 .resume = !arguments.fresh,
                 .graph = {}});
    const auto step = [&](Session& session, const Capture& capture) {
        tuner.advance(&session, capture);
        const auto& searches = tuner.searches();
        showProgress(fmt::format("{}; {} so far", tuner.status(),
                                 counted(searches.empty() ? 0 : searches.back().state.best.size(), "promising edit")),
                     tuner.done());
        if (tuner.isRunning())
            return false;
        // A search that is not over has no reason to replace what an earlier one found.
        if (tuner.isFinished() || tuner.verdict() == Verdict::Faster || !std::filesystem::exists(file))
            saveRecipe(tuner.recipe(capture), file);
        printDocument(tunerReport(tuner, capture, arguments.style()));
        return true;
    };
    return runProgram(userProgram(arguments), arguments, step).exitStatus();
}

} // namespace graphtune
