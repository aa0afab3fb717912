#include "app/cli/topology_report.h"

#include "app/cli/json.h"
#include "core/base/text.h"
#include "core/topology/routes.h"

#include <fmt/ranges.h>

#include <numeric>

namespace graphtune {
namespace {

Json textOrNull(const std::string& text)
{
    return text.empty() ? Json() : Json(text);
}

Json metricsJson(const Metrics& metrics)
{
    auto json = Json::object();
    for (const auto& [metric, value] : metrics)
        json[std::string(describe(metric).key)] = describe(metric).unit == Unit::YesNo ? Json(value != 0) : Json(value);
    return json;
}

Json topologyJson(const Topology& topology, const TopologyQuestions& questions)
{
    const auto list = Json::array();
    Json json{{"sources", topology.sources}, {"gpus", list},          {"links", list},    {"nics", list},
              {"numaNodes", list},           {"openClDevices", list}, {"findings", list}, {"copies", list},
              {"notes", topology.notes}};
    for (std::size_t at = 0; at < topology.gpus.size(); ++at) {
        const auto& gpu = topology.gpus[at];
        const auto numa = gpu.place.numa ? topology.numaNodes[*gpu.place.numa] : NumaNode();
        json["gpus"].push_back({{"label", topology.gpuLabel(at)},
                                {"index", orNull(gpu.index)},
                                {"name", textOrNull(gpu.name)},
                                {"address", textOrNull(gpu.place.address)},
                                {"visible", !gpu.hidden},
                                {"numa", orNull(numa.index)},
                                {"cpus", textOrNull(numa.cpus)},
                                {"pcieWidth", orNull(gpu.place.pcie.width)},
                                {"nearestNic", textOrNull(nearestNics(topology, at))},
                                {"host", metricsJson(gpu.host)}});
    }
    for (const auto pair : topology.pairs()) {
        const auto& connection = topology.between(pair);
        json["links"].push_back({{"a", pair.from},
                                 {"b", pair.to},
                                 {"kind", lowered(linkKindName(connection.kind))},
                                 {"distance", connection.distance ? Json(distanceName(*connection.distance)) : Json()},
                                 {"route", routeBetween(topology, pair).text},
                                 {"aToB", metricsJson(connection.metrics)},
                                 {"bToA", metricsJson(topology.between(pair.reversed()).metrics)}});
    }
    for (const auto& nic : topology.nics)
        json["nics"].push_back({{"name", nic.name},
                                {"address", textOrNull(nic.place.address)},
                                {"gigabitsPerSecond", orNull(nic.gigabitsPerSecond)}});
    for (const auto& node : topology.numaNodes)
        json["numaNodes"].push_back({{"index", orNull(node.index)},
                                     {"package", orNull(node.package)},
                                     {"cpus", textOrNull(node.cpus)},
                                     {"memoryBytes", orNull(node.memoryBytes)}});
    for (const auto& device : topology.openClDevices)
        json["openClDevices"].push_back({{"name", device.name}, {"host", metricsJson(device.host)}});
    for (const auto& finding : findingsOf(topology))
        json["findings"].push_back({{"id", finding.id}, {"message", finding.message}});
    for (const auto& [pair, bytes] : questions.copies)
        json["copies"].push_back({{"from", pair.from}, {"to", pair.to}, {"bytes", bytes}});
    if (const auto& choice = questions.choice)
        json["best"] = {{"gpus", choice->gpus},
                        {"command", choice->commandLine},
                        {"reason", choice->reason},
                        {"proven", choice->proven}};
    if (questions.differences)
        json["differences"] = *questions.differences;
    return json;
}

/// Columns as wide as their widest cell.
std::string tabulate(const std::vector<std::vector<std::string>>& rows)
{
    std::vector<std::size_t> widths(rows[0].size());
    for (const auto& row : rows)
        for (std::size_t column = 0; column < row.size(); ++column)
            widths[column] = std::max(widths[column], row[column].size());
    std::string text;
    for (const auto& row : rows) {
        for (std::size_t column = 0; column < row.size(); ++column)
            text += fmt::format("{:{}}  ", row[column], widths[column]);
        text.resize(text.find_last_not_of(' ') + 1);
        text += '\n';
    }
    return text;
}

std::string matrixText(const Topology& topology, const std::string& title, auto cell)
{
    std::vector<std::vector<std::string>> rows(topology.gpus.size() + 1, {""});
    for (std::size_t from = 0; from < topology.gpus.size(); ++from) {
        rows[0].push_back(rows[from + 1][0] = topology.gpuLabel(from));
        for (std::size_t to = 0; to < topology.gpus.size(); ++to)
            rows[from + 1].push_back(from == to ? "-" : cell(topology.between({from, to})));
    }
    return "\n" + title + "\n" + tabulate(rows);
}

/// A column for each fact that any GPU has.
std::string gpuTable(const Topology& topology)
{
    std::vector<std::vector<std::string>> rows{{""}};
    for (std::size_t gpu = 0; gpu < topology.gpus.size(); ++gpu) {
        rows.push_back({topology.gpuLabel(gpu)});
        for (const auto& [name, text] : gpuFacts(topology, gpu)) {
            const std::size_t column = std::ranges::find(rows[0], name) - rows[0].begin();
            if (column == rows[0].size())
                rows[0].push_back(name);
            rows.back().resize(rows[0].size());
            rows.back()[column] = text;
        }
    }
    return rows[0].size() > 1 ? "\n" + tabulate(rows) : "";
}

std::string overviewText(const Topology& topology, const TopologyQuestions& questions)
{
    std::vector<std::vector<std::string>> facts;
    for (const auto& [name, value] : machineFacts(topology))
        facts.push_back({name, value});
    auto text = tabulate(facts) + gpuTable(topology);
    if (std::ranges::any_of(topology.connections,
                            [](const auto& entry) { return connectionCode(entry.second) != "?"; }))
        text += matrixText(topology, "Connection; a ? marks a pair that may have a link which the source does not list",
                           connectionCode);
    for (const auto metric : pairMetrics(topology)) {
        if (metric == Metric::Links)
            continue;
        text += matrixText(topology, metricHeading(metric), [&](const Connection& connection) {
            const auto value = valueOf(connection.metrics, metric);
            return value ? formatMetric(metric, *value, false) : "?";
        });
    }
    for (const auto& [pair, bytes] : questions.copies)
        text += fmt::format("\nCopies {} a launch: {}", formatBytes(bytes), routeBetween(topology, pair).text);
    for (const auto& finding : findingsOf(topology))
        text += fmt::format("\n{}\n", finding.message);
    return text.ends_with('\n') ? text : text + '\n';
}

Json deviceJson(const SplittableDevice& device)
{
    Json json{{"name", device.name},
              {"backend", backendName(device.backend)},
              {"computeUnits", device.computeUnits},
              {"modes", Json::array()},
              {"domains", device.domains},
              {"groupSizes", device.groupSizes}};
    std::ranges::transform(device.modes, std::back_inserter(json["modes"]), splitModeName);
    return json;
}

std::string deviceLine(const SplittableDevice& device)
{
    return fmt::format("{} ({}), {}", device.name, backendName(device.backend),
                       counted(device.computeUnits, "compute unit"));
}

} // namespace

std::string topologyReport(const Topology& topology, const TopologyQuestions& questions, Style style)
{
    if (style == Style::Json)
        return dump(topologyJson(topology, questions));
    std::string text;
    if (const auto& differences = questions.differences)
        text += differences->empty() ? "They agree in everything that both know.\n"
                                     : fmt::format("{}\n", fmt::join(*differences, "\n"));
    if (const auto& choice = questions.choice) {
        printMessage(choice->reason);
        text += choice->commandLine + "\n";
    }
    return printable(text.empty() ? overviewText(topology, questions) : text);
}

std::string deviceReport(const std::vector<SplittableDevice>& devices, Style style)
{
    Json json{{"devices", Json::array()}, {"subDevices", Json::array()}};
    std::string text = devices.empty() ? "There is no CUDA or OpenCL device.\n" : "";
    for (const auto& device : devices) {
        text +=
            fmt::format("Device {}: {}\n  {}\n", json["devices"].size(), deviceLine(device), describeSplits(device));
        json["devices"].push_back(deviceJson(device));
    }
    return style == Style::Json ? dump(json) : printable(text);
}

std::string splitReport(const SplittableDevice& device, const Value& parts, Style style)
{
    const auto unused = device.computeUnits - std::reduce(parts.begin(), parts.end());
    Json json{{"device", deviceJson(device)}, {"subDevices", Json::array()}, {"unused", unused}};
    auto text = deviceLine(device) + "\n";
    for (const auto size : parts) {
        text += fmt::format("  Sub-device {}: {}\n", json["subDevices"].size(), counted(size, "compute unit"));
        json["subDevices"].push_back({{"computeUnits", size}});
    }
    return style == Style::Json ? dump(json)
                                : printable(text + (unused > 0 ? fmt::format("  Left over: {}\n", unused) : ""));
}

std::string scalingReport(const SplittableDevice& device, const std::vector<ScalingPoint>& points, Style style)
{
    constexpr double barLength = 30;
    const double slowest = std::ranges::max(points, {}, &ScalingPoint::medianNanoseconds).medianNanoseconds;
    Json json{{"device", deviceJson(device)}, {"subDevices", Json::array()}};
    std::vector<std::vector<std::string>> rows{{"Units", "Median", "Quartiles", "Speed", ""}};
    for (const auto& point : points) {
        const double speedup = points[0].medianNanoseconds / point.medianNanoseconds;
        json["subDevices"].push_back({{"computeUnits", point.computeUnits},
                                      {"launches", point.launches},
                                      {"medianNanoseconds", point.medianNanoseconds},
                                      {"quartiles", {point.quartiles.low, point.quartiles.high}},
                                      {"speedup", speedup}});
        rows.push_back({std::to_string(point.computeUnits), formatDuration(point.medianNanoseconds),
                        formatDuration(point.quartiles.low) + " to " + formatDuration(point.quartiles.high),
                        fmt::format("{:.2f}×", speedup),
                        std::string(std::lround(barLength * point.medianNanoseconds / slowest), '#')});
    }
    return style == Style::Json ? dump(json)
                                : printable(deviceLine(device) + "\n" + tabulate(rows) +
                                            "Each row is a run of its own, so drift between runs is in it.\n");
}

} // namespace graphtune
