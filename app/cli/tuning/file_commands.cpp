#include "app/cli/json.h"
#include "app/cli/tuning/commands.h"
#include "core/base/text.h"
#include "core/capture/regression.h"
#include "core/formats/open_file.h"
#include "core/formats/recipe_code.h"
#include "core/formats/recipe_file.h"

namespace graphtune {

int runCompare(const Arguments& arguments)
{
    ShownProgress progress("Reading");
    const auto before = openFile(arguments.files.at(0), progress);
    const auto after = openFile(arguments.files.at(1), progress);
    const auto compared = compareRuns(before, after);
    const double threshold = arguments.thresholdPercent / 100;
    const auto regressions =
        std::ranges::count_if(compared.graphs, [&](const auto& graph) { return graph.isRegression(threshold); });

    Json json{{"regression", regressions > 0},
              {"thresholdPercent", arguments.thresholdPercent},
              {"unpaired", compared.unpaired},
              {"note", separateRunsCaveat},
              {"graphs", Json::array()}};
    std::string text;
    for (const auto& graph : compared.graphs) {
        const auto& name = before.graphs()[graph.before].graph.frame().name;
        text += fmt::format("{}: {}\n", name, describeRunComparison(graph, threshold));
        json["graphs"].push_back({{"before", name},
                                  {"after", after.graphs()[graph.after].graph.frame().name},
                                  {"sameShape", graph.sameShape},
                                  {"beforeNanoseconds", graph.medianBefore},
                                  {"afterNanoseconds", graph.medianAfter},
                                  {"ratio", graph.ratio()},
                                  {"range", {graph.range.low, graph.range.high}},
                                  {"regression", graph.isRegression(threshold)}});
    }
    if (compared.unpaired > 0)
        text += fmt::format("{} no counterpart.\n", counted(compared.unpaired, "timed graph has", "timed graphs have"));
    text += fmt::format("{} past {}%. {}\n", regressions == 0 ? "No regression" : counted(regressions, "regression"),
                        arguments.thresholdPercent, separateRunsCaveat);
    printDocument(arguments.json ? dump(json) : printable(text));
    return regressions > 0 ? 1 : 0;
}

int runCode(const Arguments& arguments)
{
    saveRecipeAsCode(readRecipe(arguments.file), arguments.output);
    if (arguments.json)
        printDocument(dump({{"file", arguments.output}}));
    return 0;
}

} // namespace graphtune
