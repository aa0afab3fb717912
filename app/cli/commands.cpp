#include "app/cli/commands.h"

#include "app/cli/program_run.h"
#include "core/base/text.h"
#include "core/formats/open_together.h"
#include "core/formats/recipe_file.h"
#include "core/model/rules/edit_rules.h"
#include "core/session/demo.h"
#include "core/session/experiment.h"

namespace graphtune {
namespace {

/// The recipe is saved first, so that it does not depend on anyone reading the report.
void keepAndReport(const std::vector<std::pair<const CapturedGraph*, const Trial*>>& trials, Recipe recipe,
                   const Arguments& arguments)
{
    const auto& [graph, trial] = trials.front();
    const auto& outcome = trial->start.outcome;
    if (!arguments.recipeToSave.empty()) {
        recipe.set(*graph->graph, graph->withRecipe(trial->start.edits), outcome.streamPriority);
        saveRecipe(recipe, ownFile(arguments.recipeToSave));
    }
    printDocument(trialReport(trials, arguments.style()));
    if (arguments.recipeToSave.empty() && outcome.route == Route::AtNextStart)
        printMessage("Add --save-recipe FILE to keep the edit, then start with: graphtune run --recipe FILE");
}

int runExperiment(const SessionOptions& options, const Arguments& arguments, ExperimentPlan plan)
{
    plan.launches = arguments.launches;
    Experiment experiment(std::move(plan));
    const auto step = [&](Session& session, const Capture& capture) {
        if (!experiment.advance(session, capture))
            return false;
        keepAndReport(experiment.trials(capture), options.recipe, arguments);
        return true;
    };
    return runProgram(options, arguments, step).exitStatus();
}

int predictOnFile(const Arguments& arguments, const std::vector<EditSpec>& specs)
{
    ShownProgress progress("Reading");
    auto capture = openFile(arguments.file, progress);
    const auto& graphs = capture.graphs();
    if (std::max<GraphId>(arguments.graphNumber, 1) > graphs.size())
        throw Error("{} holds only {}.", arguments.file, counted(graphs.size(), "graph"));
    const auto match =
        std::ranges::find_if(graphs, [&](const auto& each) { return allMatch(*each.graph.borrow(), specs); });
    const auto firstMatch = static_cast<GraphId>(match == graphs.end() ? 0 : match - graphs.begin());
    const auto id = arguments.graphNumber > 0 ? arguments.graphNumber - 1 : firstMatch;
    const auto& graph = *graphs[id].graph;
    const auto edits = resolveEdits(graph, specs);
    capture.add(predictTrial(capture, id, edits, arguments.nodePriority));
    if (!arguments.output.empty())
        saveCapture(capture.records(), arguments.output, progress);
    for (const auto& risk : risksOf(graph, edits))
        printMessage("Risky on a running program. " + risk);
    keepAndReport({{&graphs[id], &graphs[id].trials.back()}}, {}, arguments);
    return 0;
}

} // namespace

int runCapture(const Arguments& arguments)
{
    return runAndSummarize(userProgram(arguments), arguments);
}

int runInfo(const Arguments& arguments)
{
    ShownProgress progress("Reading");
    const auto opened =
        openTogether(std::vector<std::filesystem::path>(arguments.files.begin(), arguments.files.end()), progress);
    if (!opened.problems.empty())
        throw Error("{}", opened.problems[0]);
    if (opened.captures.size() > 1)
        throw Error("{} and {} are not different ranks of one job. Give one at a time.", opened.captures[0].first,
                    opened.captures[1].first);
    const auto& capture = opened.captures.at(0).second;
    printDocument(captureReport(capture, arguments.nodes, arguments.style()));
    std::ranges::for_each(capture.notes(), printMessage);
    if (const auto problem = capture.endingProblem(); !problem.empty())
        printMessage(problem);
    return 0;
}

int runApply(const Arguments& arguments)
{
    std::vector<EditSpec> specs;
    std::ranges::transform(arguments.edits, std::back_inserter(specs), EditSpec::parse);
    if (arguments.file.empty() == arguments.program.empty())
        throw Error("Give either a file, or a program after --.");
    if (!arguments.file.empty())
        return predictOnFile(arguments, specs);
    return runExperiment(userProgram(arguments), arguments,
                         {.edits = [&](Backend) { return specs; },
                          .graph = arguments.graphNumber > 0 ? std::optional(arguments.graphNumber - 1) : std::nullopt,
                          .riskConfirmed = arguments.risky,
                          .allIdentical = arguments.allRanks});
}

int runWithRecipe(const Arguments& arguments)
{
    auto options = userProgram(arguments);
    options.timed = false;
    auto run = runProgram(options, arguments);
    if (arguments.json)
        run.print(captureReport(run.capture, false, Style::Json));
    return run.exitStatus();
}

int runDemo(const Arguments& arguments)
{
    auto stopping = arguments;
    stopping.stopAfter = true;
    return runExperiment(demoSession(arguments.program, arguments.host), stopping,
                         {.edits = [](Backend backend) { return std::vector{demoSuggestion(backend)}; }, .graph = 0});
}

int runAttributes(const Arguments& arguments)
{
    printDocument(attributeReport(arguments.style()));
    return 0;
}

} // namespace graphtune
