#include "app/cli/json.h"
#include "app/cli/subcommand.h"
#include "core/base/text.h"
#include "core/capture/regression.h"
#include "core/formats/open_file.h"

namespace graphtune {
namespace {

struct CompareOptions : CommonOptions {
    std::vector<std::string> files;
    double thresholdPercent = 5;
};

int runCompare(const CompareOptions& options)
{
    ShownProgress progress("Reading");
    const auto before = openFile(options.files.at(0), progress);
    const auto after = openFile(options.files.at(1), progress);
    const auto compared = compareRuns(before, after);
    const double threshold = options.thresholdPercent / 100;
    const auto regressions =
        std::ranges::count_if(compared.graphs, [&](const auto& graph) { return graph.isRegression(threshold); });

    Json json{{"regression", regressions > 0},
              {"thresholdPercent", options.thresholdPercent},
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
                        options.thresholdPercent, separateRunsCaveat);
    printDocument(options.json ? dump(json) : printable(text));
    return regressions > 0 ? 1 : 0;
}

} // namespace

void compareCommand(Subcommand& command)
{
    auto& options =
        command.define<CompareOptions>("Compare the launch times of two captures; exits with 1 on a regression",
                                       "graphtune compare --threshold 3 main.graphtune branch.graphtune", runCompare);
    command.input("FILES", options.files, "The earlier capture, then the later one")->required()->expected(2);
    command.option("--threshold", options.thresholdPercent, "The slowdown, in percent, that is a regression")
        ->capture_default_str()
        ->check(CLI::Range(0.0, 1e6));
}

} // namespace graphtune
