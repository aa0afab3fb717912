#include "app/cli/report.h"

#include "app/cli/json.h"
#include "core/base/text.h"
#include "core/graph/labels.h"

namespace graphtune {
namespace {

std::optional<double> medianOf(const Trial& trial, Arm arm)
{
    const auto& times = trial.comparison.times(arm);
    return times.empty() ? std::nullopt : std::optional(quantile(times, 0.5));
}

Json trialJson(const Graph& graph, const Trial& trial)
{
    const auto& outcome = trial.start.outcome;
    const auto& estimate = trial.comparison.estimate();
    auto edits = Json::array();
    for (const auto& [key, value] : trial.start.edits)
        edits.push_back({{"node", key.node},
                         {"attribute", describe(key.attribute).key},
                         {"value", formatValue(key.attribute, value)}});
    const auto& result = outcome.result;
    return {{"graph", graph.name},
            {"edits", edits},
            {"predicted", outcome.predicted},
            {"result", result ? Json(resultName(graph.backend, result->code)) : Json()},
            {"resultCode", result ? Json(result->code) : Json()},
            {"errorNode", result ? orNull(result->errorNode) : Json()},
            {"resultNote", resultDetail(graph, outcome)},
            {"route", lowered(routeName(outcome.route))},
            {"routeNote", outcome.routeNote},
            {"check", lowered(checkName(outcome.check))},
            {"checkNote", outcome.checkNote},
            {"verdict", outcome.predicted || !trial.applied() ? Json() : Json(verdictName(estimate.verdict))},
            {"speedup", orNull(estimate.speedup)},
            {"interval", estimate.interval ? Json{estimate.interval->low, estimate.interval->high} : Json()},
            {"pairs", estimate.pairs},
            {"originalNanoseconds", orNull(medianOf(trial, Arm::Original))},
            {"variantNanoseconds", orNull(medianOf(trial, Arm::Variant))}};
}

std::string trialText(const Graph& graph, const Trial& trial, std::string_view indent)
{
    std::string text;
    const auto row = [&](std::string_view label, std::string_view headline, std::string_view note) {
        text += fmt::format("{}{:9}{}\n", indent, label, headline);
        if (!note.empty())
            text += fmt::format("{}{:9}{}\n", indent, "", note);
    };
    const auto& outcome = trial.start.outcome;
    row("Edit", fmt::format("{}: {}", graph.name, summarize(graph, trial.start.edits)), "");
    row("Result", resultHeadline(graph.backend, outcome), resultDetail(graph, outcome));
    row("Route", routeName(outcome.route), outcome.routeNote);
    if (trial.applied())
        row("Check", checkName(outcome.check), outcome.checkNote);
    if (trial.applied() && !outcome.predicted) {
        const auto original = medianOf(trial, Arm::Original);
        const auto variant = medianOf(trial, Arm::Variant);
        const auto& estimate = trial.comparison.estimate();
        row("Verdict", fmt::format("{}: {}", verdictName(estimate.verdict), formatEstimate(estimate)),
            original && variant ? fmt::format("Median launch: {} as it was, {} with the edit.",
                                              formatDuration(*original), formatDuration(*variant))
                                : "");
    }
    return text;
}

Json nodeJson(const Graph& graph, NodeId id)
{
    const auto& node = graph.nodes[id];
    Json json{{"id", id},
              {"kind", lowered(kindName(node.kind))},
              {"title", nodeTitle(node)},
              {"parent", orNull(node.parent)}};
    json["attributes"] = Json::object();
    for (const auto& [attribute, value] : node.attributes)
        json["attributes"][std::string(describe(attribute).key)] = formatValue(attribute, value);
    for (const auto& [name, text] : nodeFacts(graph, id))
        json["facts"].push_back({name, text});
    return json;
}

Json graphJson(const CapturedGraph& captured, bool withNodes)
{
    const auto& graph = *captured.graph;
    Json json{{"name", graph.name},
              {"backend", backendName(graph.backend)},
              {"device", graph.device ? Json(graph.device->name) : Json()},
              {"driver", graph.device ? Json(graph.device->driver) : Json()},
              {"flags", orNull(graph.flags)},
              {"nodes", graph.nodes.size()},
              {"edges", graph.edges.size()},
              {"kernels", kernelCount(graph)},
              {"launches", captured.launches},
              {"medianNanoseconds", orNull(captured.medianTime())},
              {"trials", Json::array()}};
    for (const auto& trial : captured.trials)
        json["trials"].push_back(trialJson(graph, trial));
    for (NodeId id = 0; withNodes && id < graph.nodes.size(); ++id)
        json["nodeList"].push_back(nodeJson(graph, id));
    for (std::size_t id = 0; withNodes && id < graph.edges.size(); ++id)
        json["edgeList"].push_back(
            {{"from", graph.edges[id].from}, {"to", graph.edges[id].to}, {"kind", edgeKindName(graph.edges[id].kind)}});
    return json;
}

std::string graphText(const CapturedGraph& captured, bool withNodes)
{
    const auto& graph = *captured.graph;
    auto text = graph.name + "\n";
    for (const auto& [name, value] : graphFacts(graph))
        text += fmt::format("  {:9}{}\n", name, value);
    if (const auto median = captured.medianTime())
        text += fmt::format("  {:9}{}, median {}\n", "Launches", captured.launches, formatDuration(*median));
    else if (graph.device)
        text += fmt::format("  {:9}{}\n", "Launches", captured.launches);
    for (NodeId id = 0; withNodes && id < graph.nodes.size(); ++id)
        text += fmt::format("  {:>6}   {:32} {}\n", id, nodeTitle(graph.nodes[id]), nodeSubtitle(graph.nodes[id]));
    for (const auto& trial : captured.trials)
        text += "\n" + trialText(graph, trial, "  ");
    if (const auto ranking = captured.ranking(); ranking.size() > 1) {
        text += "\n  Fastest first\n";
        for (const auto* trial : ranking)
            text += fmt::format("  {:6.3f}×  {}\n", trial->comparison.estimate().speedup.value_or(0),
                                summarize(graph, trial->start.edits));
    }
    return text;
}

std::string_view hazardText(Hazard hazard)
{
    constexpr std::array texts{"never", "on cooperative and communication kernels",
                               "in a graph with such kernels, or with launch-completion edges",
                               "unless the source shows that results cannot depend on it", "always"};
    return texts.at(static_cast<std::size_t>(hazard));
}

std::string_view updateText(UpdateRule rule)
{
    constexpr std::array texts{"refused while node priorities are on, and has no effect otherwise", "refused",
                               "has been seen accepted and not applied", "not documented",
                               "carried, where commands are mutable"};
    return texts.at(static_cast<std::size_t>(rule));
}

} // namespace

std::string printable(std::string text)
{
    std::ranges::replace_if(text, [](unsigned char c) { return std::iscntrl(c) != 0 && c != '\n'; }, '?');
    return text;
}

void printDocument(const std::string& document)
{
    if (std::fwrite(document.data(), 1, document.size(), stdout) != document.size() || std::fflush(stdout) != 0)
        throw Error("Cannot write to standard output: {}.", systemMessage());
}

void printMessage(std::string_view message)
{
    // fmt::print would throw where standard error is closed.
    std::fprintf(stderr, "graphtune: %s\n", printable(std::string(message)).c_str());
}

std::string captureReport(const Capture& capture, bool withNodes, Style style)
{
    if (style == Style::Text) {
        std::string text;
        for (const auto& graph : capture.graphs())
            text += (text.empty() ? "" : "\n") + graphText(graph, withNodes);
        if (const auto& topology = capture.topology())
            text += fmt::format("{}The machine has {}; `graphtune topo` shows it.\n", text.empty() ? "" : "\n",
                                counted(topology->gpus.size(), "GPU"));
        return printable(text);
    }
    const auto& ending = capture.ending();
    Json json{{"program", capture.program() ? Json(capture.program()->name) : Json()},
              {"exitCode", ending && ending->signal == 0 ? Json(ending->exitCode) : Json()},
              {"signal", ending && ending->signal != 0 ? Json(ending->signal) : Json()},
              {"graphs", Json::array()}};
    for (const auto& graph : capture.graphs())
        json["graphs"].push_back(graphJson(graph, withNodes));
    return dump(json);
}

std::string trialReport(const Graph& graph, const Trial& trial, Style style)
{
    return style == Style::Json ? dump(trialJson(graph, trial)) : printable(trialText(graph, trial, ""));
}

std::string attributeReport(Style style)
{
    auto list = Json::array();
    std::string table =
        "| Attribute | Backend | What it sets | Values | Risky | In an update |\n|---|---|---|---|---|---|\n";
    for (const auto& info : attributeTable()) {
        table += fmt::format("| `{}` | {} | {} | {} | {} | {} |\n", info.key, backendName(info.backend), info.summary,
                             info.range, hazardText(info.hazard), updateText(info.updateRule));
        list.push_back({{"key", info.key},
                        {"backend", backendName(info.backend)},
                        {"summary", info.summary},
                        {"values", info.range},
                        {"risky", hazardText(info.hazard)},
                        {"update", updateText(info.updateRule)}});
    }
    return style == Style::Json ? dump({{"attributes", list}}) : table;
}

} // namespace graphtune
