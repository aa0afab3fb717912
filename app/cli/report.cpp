#include "app/cli/report.h"

#include "app/cli/json.h"
#include "core/base/text.h"
#include "core/capture/groups.h"
#include "core/capture/ranks.h"
#include "core/model/labels.h"
#include "core/structure/critical_path.h"

#include <fmt/ranges.h>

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

std::map<int, std::size_t> updatesByResult(const CapturedGraph& captured)
{
    std::map<int, std::size_t> counts;
    for (const auto& update : captured.updates)
        ++counts[update.result.code];
    return counts;
}

Json graphJson(const CapturedGraph& captured, std::size_t group, bool withNodes)
{
    const auto& frame = captured.graph.frame();
    Json json{{"name", frame.name},
              {"backend", backendName(frame.backend)},
              {"device", frame.device ? Json(frame.device->name) : Json()},
              {"driver", frame.device ? Json(frame.device->driver) : Json()},
              {"flags", orNull(frame.flags)},
              {"nodes", captured.graph.nodeCount()},
              {"edges", captured.graph.edgeCount()},
              {"kernels", captured.graph.kernelCount()},
              {"observedOrder", frame.observedOrder},
              {"launches", captured.launches},
              {"medianNanoseconds", orNull(captured.medianTime())},
              {"rank", orNull(captured.origin.rank)},
              {"process", captured.origin.process + 1},
              {"group", group + 1},
              {"updates", Json::object()},
              {"recipeEdits", captured.withRecipe({}).size()},
              {"trials", Json::array()}};
    for (const auto& [code, count] : updatesByResult(captured))
        json["updates"][resultName(frame.backend, code)] = count;
    if (!withNodes && captured.trials.empty())
        return json;
    const auto whole = captured.graph.borrow();
    const auto& graph = *whole;
    const auto durations = withNodes ? nodeDurations(captured) : std::vector<double>();
    for (const auto& trial : captured.trials)
        json["trials"].push_back(trialJson(graph, trial));
    for (NodeId id = 0; withNodes && id < graph.nodes.size(); ++id) {
        json["nodeList"].push_back(nodeJson(graph, id));
        json["nodeList"].back()["nanoseconds"] =
            durations.empty() || !(durations[id] > 0) ? Json() : Json(durations[id]);
    }
    for (std::size_t id = 0; withNodes && id < graph.edges.size(); ++id)
        json["edgeList"].push_back(
            {{"from", graph.edges[id].from}, {"to", graph.edges[id].to}, {"kind", edgeKindName(graph.edges[id].kind)}});
    return json;
}

std::string identicalGraphsText(const Capture& capture, std::span<const GraphId> group)
{
    const auto times = rankTimes(capture, group);
    auto text = fmt::format("\n  {} in {}\n", counted(group.size(), "identical graph"),
                            counted(times.size(), "process", "processes"));
    if (times.size() < 2)
        return text;
    const bool ranked = times[0].origin.rank.has_value();
    text += fmt::format("  {:>7}  {:12}{:>10}  {:>10}\n", ranked ? "Rank" : "Process", "Graph", "Launches", "Median");
    for (const auto& time : times)
        text += fmt::format("  {:>7}  {:12}{:>10}  {:>10}\n",
                            ranked ? time.origin.rank.value_or(0) : time.origin.process + 1,
                            capture.graphs()[time.graph].graph.frame().name, time.launches,
                            time.median ? formatDuration(*time.median) : "");
    const auto verdict = slowRankText(times);
    return verdict.empty() ? text : text + "  " + verdict + "\n";
}

std::string graphText(const CapturedGraph& captured, bool withNodes)
{
    const auto whole = captured.graph.borrow();
    const auto& graph = *whole;
    auto text = graph.name + (captured.origin.rank ? ", " + originName(captured.origin) : "") + "\n";
    for (const auto& [name, value] : graphFacts(graph))
        text += fmt::format("  {:9}{}\n", name, value);
    if (const auto median = captured.medianTime())
        text += fmt::format("  {:9}{}, median {}\n", "Launches", captured.launches, formatDuration(*median));
    else if (graph.device)
        text += fmt::format("  {:9}{}\n", "Launches", captured.launches);
    for (const auto& [code, count] : updatesByResult(captured))
        text += fmt::format("  {:9}{} × {}\n", "Updates", count, resultName(graph.backend, code));
    if (const auto edits = captured.withRecipe({}); !edits.empty())
        text += fmt::format("  {:9}{}\n", "Recipe", summarize(graph, edits));
    const auto durations = withNodes ? nodeDurations(captured) : std::vector<double>();
    for (NodeId id = 0; withNodes && id < graph.nodes.size(); ++id)
        text += fmt::format(
            "  {:>6}   {}{:32} {}\n", id,
            durations.empty() ? "" : fmt::format("{:>9}   ", durations[id] > 0 ? formatDuration(durations[id]) : ""),
            nodeTitle(graph.nodes[id]), nodeSubtitle(graph.nodes[id]));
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
    constexpr std::array texts{"never", "on coupled kernels, or with fewer blocks resident", "in a coupled graph",
                               "unless the source and a rehearsal show that results do not depend on it", "always"};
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

std::string captureReport(const Capture& capture, bool withNodes, Style style)
{
    const GraphGroups groups(capture);
    if (style == Style::Text) {
        std::string text;
        for (const auto& group : groups.all()) {
            for (const GraphId id : group)
                if (const auto& graph = capture.graphs()[id]; id == group[0] || !graph.trials.empty())
                    text += (text.empty() ? "" : "\n") + graphText(graph, withNodes && id == group[0]);
            if (group.size() > 1)
                text += identicalGraphsText(capture, group);
        }
        if (const auto& topology = capture.topology())
            text += fmt::format("{}The machine has {}; `graphtune topo` shows it.\n", text.empty() ? "" : "\n",
                                counted(topology->gpus.size(), "GPU"));
        return printable(text);
    }
    const auto& ending = capture.ending();
    Json json{{"program", capture.program() ? Json(capture.program()->name) : Json()},
              {"exitCode", ending && ending->signal == 0 && !ending->lost ? Json(ending->exitCode) : Json()},
              {"signal", ending && ending->signal != 0 ? Json(ending->signal) : Json()},
              {"notes", capture.notes()},
              {"graphs", Json::array()}};
    for (GraphId id = 0; id < capture.graphs().size(); ++id)
        json["graphs"].push_back(graphJson(capture.graphs()[id], groups.positionOf(id), withNodes));
    return dump(json);
}

std::string trialReport(const std::vector<std::pair<const CapturedGraph*, const Trial*>>& trials, Style style)
{
    const auto& graph = *trials.at(0).first->graph;
    auto json = trialJson(graph, *trials[0].second);
    auto text = trialText(graph, *trials[0].second, "");
    for (const auto& [captured, trial] : std::span(trials).first(trials.size() > 1 ? trials.size() : 0)) {
        auto& entry = json["ranks"].emplace_back(trialJson(*captured->graph.borrow(), *trial));
        entry["rank"] = orNull(captured->origin.rank);
        const auto& estimate = trial->comparison.estimate();
        text += fmt::format("{:9}{}, {}: {}\n", "", captured->graph.frame().name, originName(captured->origin),
                            trial->applied()
                                ? fmt::format("{}, {}", verdictName(estimate.verdict), formatEstimate(estimate))
                                : trial->start.outcome.routeNote);
    }
    return style == Style::Json ? dump(json) : printable(text);
}

std::string attributeReport(Style style)
{
    auto list = Json::array();
    std::string table =
        "| Attribute | Backend | What it sets | Values | Risky | In an update |\n|---|---|---|---|---|---|\n";
    for (const auto& info : attributeTable()) {
        std::vector<std::string_view> backends;
        std::ranges::transform(info.backends, std::back_inserter(backends), backendName);
        table += fmt::format("| `{}` | {} | {} | {} | {} | {} |\n", info.key, fmt::join(backends, ", "), info.summary,
                             info.range, hazardText(info.hazard), updateText(info.updateRule));
        list.push_back({{"key", info.key},
                        {"backend", backends[0]},
                        {"backends", backends},
                        {"summary", info.summary},
                        {"values", info.range},
                        {"risky", hazardText(info.hazard)},
                        {"update", updateText(info.updateRule)}});
    }
    return style == Style::Json ? dump({{"attributes", list}}) : table;
}

} // namespace graphtune
