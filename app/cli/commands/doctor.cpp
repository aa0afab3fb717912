#include "core/explain/doctor/doctor.h"
#include "app/cli/graph_source.h"
#include "app/cli/json.h"
#include "app/cli/table.h"
#include "core/base/text.h"
#include "core/formats/open_file.h"

#include <fmt/ranges.h>

#include <cmath>

namespace graphtune::explain {
namespace {

struct DoctorOptions : CommonOptions {
    std::string file;
    std::size_t graph = 0; ///< From 1; 0 for all.
};

std::vector<std::string> specsOf(const Finding& finding, const Capture& capture)
{
    return editSpecs(finding.cure ? editsOf(finding, *capture.graphs()[*finding.graph].graph.borrow()) : Edits());
}

Json activityJson(const Activity& activity)
{
    const auto tally = [](const Tally& each) { return Json{{"count", each.count}, {"nanoseconds", each.nanoseconds}}; };
    Json json{{"launches", tally(activity.launches)},
              {"instantiations", tally(activity.instantiations)},
              {"updates", Json::object()}};
    for (const auto& [result, each] : activity.updates)
        json["updates"][resultName(result.backend, result.code)] = tally(each);
    return json;
}

Json healthJson(const Health& health)
{
    auto json = activityJson(health.total());
    json["measurement"] = health.measurementNote();
    json["stepNanoseconds"] = health.step();
    json["endNanoseconds"] = health.end();
    json["timeline"] = Json::array();
    for (const auto& step : health.timeline())
        json["timeline"].push_back(activityJson(step));
    return json;
}

std::string doctorJson(const Capture& capture, const Health& health, const std::vector<Finding>& findings)
{
    const auto numbered = [](auto index) { return index ? Json(*index + 1) : Json(); };
    Json json{{"findings", Json::array()}, {"health", health.end() > 0 ? healthJson(health) : Json()}};
    for (const auto& finding : findings) {
        auto others = finding.alsoIn;
        std::ranges::for_each(others, [](GraphId& id) { ++id; });
        json["findings"].push_back({{"id", finding.id},
                                    {"severity", severityName(finding.severity)},
                                    {"message", finding.message},
                                    {"evidence", finding.evidence},
                                    {"remedy", finding.remedy},
                                    {"graph", numbered(finding.graph)},
                                    {"alsoIn", others},
                                    {"nodes", finding.nodes},
                                    {"edits", specsOf(finding, capture)},
                                    {"failure", numbered(finding.failure)}});
    }
    return dump(json);
}

/// One row of bars, scaled to its highest.
std::string sparkline(const Health& health, const std::function<double(const Activity&)>& amount)
{
    constexpr std::size_t width = 60;
    constexpr std::array bars{"·", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const auto& steps = health.timeline();
    const auto together = (steps.size() + width - 1) / width;
    std::vector<double> sums((steps.size() + together - 1) / together);
    for (std::size_t at = 0; at < steps.size(); ++at)
        sums[at / together] += amount(steps[at]);
    const double top = std::ranges::max(sums);
    std::string line;
    for (const double sum : sums)
        line += top > 0 ? bars.at(static_cast<std::size_t>(std::ceil(sum / top * (bars.size() - 1)))) : "";
    return line;
}

std::string healthText(const Health& health)
{
    constexpr Column captions{.width = 17, .gap = 1};
    auto text = fmt::format("\nHealth, from 0 to {}\n", formatMoment(health.end()));
    for (const auto& line : health.summary())
        text += captioned(line, captions);
    if (const auto note = health.measurementNote(); !note.empty())
        text += captioned({"Cost and error", note}, captions);
    text += "\n";
    const auto draw = [&](const char* name, const std::function<double(const Activity&)>& amount) {
        if (const auto line = sparkline(health, amount); !line.empty())
            text += captioned({name, line}, captions);
    };
    draw("Launches", [](const Activity& step) { return step.launches.count; });
    draw("Instantiations", [](const Activity& step) { return step.instantiations.count; });
    draw("Updates", [](const Activity& step) { return step.allUpdates().count; });
    draw("Failed updates", [](const Activity& step) { return step.failedUpdates().count; });
    return text;
}

std::string doctorText(const Capture& capture, const Health& health, const std::vector<Finding>& findings)
{
    auto text = findingsHeadline(findings) + "\n";
    for (const auto& finding : findings) {
        text += fmt::format("\n{}: {} [{}]\n", severityName(finding.severity), finding.message, finding.id);
        if (capture.graphs().size() > 1 && finding.graph)
            text += captioned({"Where", placeOf(finding, capture)});
        text += captioned({"Evidence", finding.evidence}) + captioned({"Remedy", finding.remedy});
        if (const auto specs = specsOf(finding, capture); !specs.empty())
            text += tabulate({{"Try", fmt::format("graphtune apply --graph {} --set {} -- PROGRAM", *finding.graph + 1,
                                                  fmt::join(specs, " --set "))}},
                             "  ", {captionColumn});
        if (finding.failure)
            text += captioned({"See", "`graphtune diff` on this file alone compares the two graphs."});
    }
    return printable(health.end() > 0 ? text + healthText(health) : text);
}

int runDoctor(const DoctorOptions& options)
{
    ShownProgress progress("Examining");
    const auto capture = openFile(options.file, progress);
    if (!capture.program() || options.graph > 0)
        requireGraphNumber(options.file, capture.graphs().size(), options.graph);
    const auto doctor = examined(capture, progress);
    const auto chosen = options.graph > 0 ? std::optional<GraphId>(options.graph - 1) : std::nullopt;
    auto findings = doctor.findings(chosen);
    std::erase_if(findings, [&](const Finding& each) { return chosen && each.graph.value_or(*chosen) != chosen; });
    printDocument((options.json ? doctorJson : doctorText)(capture, doctor.health(), findings));
    return 0;
}

} // namespace
} // namespace graphtune::explain

namespace graphtune {

void doctorCommand(Subcommand& command)
{
    auto& options = command.define<explain::DoctorOptions>(
        "Say what is wrong with a file's graphs and their use, with evidence and remedies",
        "graphtune doctor run.graphtune", explain::runDoctor);
    command.input("FILE", options.file)->required();
    command.number("--graph", options.graph, "Only this graph, from 1, and the run as a whole");
}

} // namespace graphtune
