#include "core/formats/export/export.h"
#include "app/cli/graph_source.h"
#include "app/cli/json.h"
#include "core/base/files.h"

namespace graphtune {
namespace {

struct ExportOptions : CommonOptions {
    GraphSource source;
    std::string output;
    std::string direction = "down";
    std::string colour;
    bool unfolded = false;
    bool criticalPath = false;
};

Colouring colouringOf(const ExportOptions& options, const Graph& graph, bool timed)
{
    if (options.colour.empty())
        return defaultColouring(timed);
    const auto usable = colouringsFor(graph, timed);
    const auto found = std::ranges::find(usable, options.colour, &Colouring::key);
    if (found == usable.end())
        throw Error("The file does not give the {} of the nodes of {}.", options.colour, graph.name);
    return *found;
}

int runExport(const ExportOptions& options)
{
    const auto format = exportFormatOf(options.output);
    const auto opened = options.source.open();

    ShownProgress progress("Exporting");
    std::vector<Exhibit> exhibits;
    Json report{{"output", options.output}, {"graphs", Json::array()}};
    std::string text;
    for (const GraphId id : opened.chosen) {
        const auto& captured = opened.capture.graphs()[id];
        const auto& graph = *captured.graph;
        const auto structure =
            std::make_shared<Structure>(captured.graph, options.unfolded ? Repeats::Ignore : Repeats::Fold, progress);
        const auto picture = std::make_shared<Picture>(
            structure, options.unfolded ? unfoldedOpenings(*structure) : foldedOpenings(*structure),
            options.direction == "down" ? Direction::Down : Direction::Right, progress);
        const auto figures = std::make_shared<Figures>(graph, sampledLaunches(captured));
        exhibits.emplace_back(picture, figures, Edits(), colouringOf(options, graph, figures->paths.timed),
                              options.criticalPath);
        report["graphs"].push_back(
            {{"name", graph.name}, {"nodes", graph.nodes.size()}, {"boxes", picture->scene.boxes.size()}});
        text += fmt::format("{}: {}\n", graph.name, exhibits.back().caption());
    }
    writeFile(options.output, exportText(format, exhibits, progress));
    printDocument(options.json ? dump(report) : printable(text));
    return 0;
}

} // namespace

void exportCommand(Subcommand& command)
{
    auto& options = command.define<ExportOptions>(
        "Save a file's graphs as SVG, DOT, JSON or CSV",
        "graphtune export trace.json.gz -o decode.svg\n"
        "  graphtune export dump.dot --times trace.json --no-fold --critical-path -o timed.svg",
        runExport);
    std::vector<std::string> colours;
    for (const auto& colouring : allColourings())
        colours.emplace_back(colouring.key());
    options.source.addOptions(command);
    command.output("-o,--output", options.output, "The file to write, ending in .svg, .dot, .json or .csv")->required();
    command.flag("--no-fold", options.unfolded, "Draw every node");
    command.option("--direction", options.direction, "Which way edges run")
        ->capture_default_str()
        ->check(CLI::IsMember({"down", "right"}));
    command.option("--colour,--color", options.colour, "By default duration, or kind where there are no times")
        ->check(CLI::IsMember(colours));
    command.flag("--critical-path", options.criticalPath, "Outline the critical path");
}

} // namespace graphtune
