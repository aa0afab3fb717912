#include "app/cli/command_line.h"
#include "app/cli/json.h"
#include "app/cli/report.h"
#include "app/cli/viewing/graph_source.h"
#include "core/base/files.h"
#include "core/base/protected_file.h"
#include "core/formats/export/export.h"

namespace graphtune {
namespace {

struct ExportArguments {
    GraphSource source;
    std::string output;
    std::string direction = "down";
    std::string colour;
    bool unfolded = false;
    bool criticalPath = false;
};

Colouring colouringOf(const ExportArguments& arguments, const Graph& graph, bool timed)
{
    if (arguments.colour.empty())
        return defaultColouring(timed);
    const auto usable = colouringsFor(graph, timed);
    const auto found = std::ranges::find(usable, arguments.colour, &Colouring::key);
    if (found == usable.end())
        throw Error("The file does not give the {} of the nodes of {}.", arguments.colour, graph.name);
    return *found;
}

int runExport(const ExportArguments& arguments, bool json)
{
    const auto format = exportFormatOf(arguments.output);
    requireSafeOutputs(std::array<std::filesystem::path, 2>{arguments.source.file, arguments.source.times},
                       std::array<std::filesystem::path, 1>{arguments.output});
    const auto opened = arguments.source.open();

    ShownProgress progress("Exporting");
    std::vector<Exhibit> exhibits;
    Json report{{"output", arguments.output}, {"graphs", Json::array()}};
    std::string text;
    for (const GraphId id : opened.chosen) {
        const auto& captured = opened.capture.graphs()[id];
        const auto& graph = *captured.graph;
        const auto structure =
            std::make_shared<Structure>(captured.graph, arguments.unfolded ? Repeats::Ignore : Repeats::Fold, progress);
        const auto picture = std::make_shared<Picture>(
            structure, arguments.unfolded ? unfoldedOpenings(*structure) : foldedOpenings(*structure),
            arguments.direction == "down" ? Direction::Down : Direction::Right, progress);
        const auto figures = std::make_shared<Figures>(graph, sampledLaunches(captured));
        exhibits.emplace_back(picture, figures, Edits(), colouringOf(arguments, graph, figures->paths.timed),
                              arguments.criticalPath);
        report["graphs"].push_back(
            {{"name", graph.name}, {"nodes", graph.nodes.size()}, {"boxes", picture->scene.boxes.size()}});
        text += fmt::format("{}: {}\n", graph.name, exhibits.back().caption());
    }
    writeFile(arguments.output, exportText(format, exhibits, progress));
    printDocument(json ? dump(report) : printable(text));
    return 0;
}

} // namespace

void addExportCommand(const AddCommand& add)
{
    const auto arguments = std::make_shared<ExportArguments>();
    auto* command = add("export", "Save a file's graphs as SVG, DOT, JSON or CSV",
                        "graphtune export trace.json.gz -o decode.svg\n"
                        "  graphtune export dump.dot --times trace.json --no-fold --critical-path -o timed.svg",
                        [arguments](bool json) { return runExport(*arguments, json); });
    std::vector<std::string> colours;
    for (const auto& colouring : allColourings())
        colours.emplace_back(colouring.key());
    arguments->source.addOptions(*command);
    command->add_option("-o,--output", arguments->output, "The file to write, ending in .svg, .dot, .json or .csv")
        ->required();
    command->add_flag("--no-fold", arguments->unfolded, "Draw every node");
    command->add_option("--direction", arguments->direction, "Which way edges run")
        ->capture_default_str()
        ->check(CLI::IsMember({"down", "right"}));
    command->add_option("--colour,--color", arguments->colour, "By default duration, or kind where there are no times")
        ->check(CLI::IsMember(colours));
    command->add_flag("--critical-path", arguments->criticalPath, "Outline the critical path");
}

} // namespace graphtune
