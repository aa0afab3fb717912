// The CUDA samples p2pBandwidthLatencyTest and topologyQuery.

#include "core/base/text.h"
#include "core/topology/sources/readers.h"

#include <algorithm>

namespace graphtune {
namespace {

/// The word after `label`, up to a comma.
std::string_view after(std::string_view line, std::string_view label)
{
    const auto at = line.find(label);
    const auto words = at == std::string_view::npos ? Words() : split(line.substr(at + label.size()), ", ");
    return words.empty() ? "" : words[0];
}

void readDevice(std::string_view line, Topology& topology)
{
    const auto ordinal = toInteger(after(line, "Device:"));
    const auto fields = split(line, ",");
    if (!(ordinal >= 0) || fields.size() < 2)
        return;
    requireGpus(topology, *ordinal + 1, Vendor::Nvidia);
    auto& gpu = topology.gpus[*ordinal];
    gpu.name = fields[1];
    gpu.place.address = canonicalAddress(
        fmt::format("{}:{}:{}.0", after(line, "pciDomainID:"), after(line, "pciBusID:"), after(line, "pciDeviceID:")));
}

std::optional<Metric> metricOf(std::string_view title)
{
    const bool on = title.contains("Enabled");
    if (title.contains("Connectivity"))
        return Metric::Access;
    if (title.contains("Latency"))
        return on ? Metric::Latency : Metric::LatencyNoP2p;
    if (title.contains("Unidirectional"))
        return on ? Metric::OneWay : Metric::OneWayNoP2p;
    return title.contains("Bidirectional") ? std::optional(on ? Metric::BothWays : Metric::BothWaysNoP2p)
                                           : std::nullopt;
}

} // namespace

std::optional<Topology> readP2pBandwidthTest(const Report& report)
{
    Topology topology;
    topology.sources = {"p2pBandwidthLatencyTest"};
    std::optional<Metric> last;
    for (std::size_t line = 0; line < report.lines.size(); ++line) {
        const auto& words = report.words[line];
        if (words[0] == "Device:" && report.lines[line].contains("pciBusID"))
            readDevice(report.lines[line], topology);
        // The latency table headed CPU has the time to enqueue, not to arrive.
        const auto metric =
            line > 0 && report.lines[line - 1].contains("P2P") ? metricOf(report.lines[line - 1]) : std::nullopt;
        if (!metric || (words[0] != "D\\D" && words[0] != "DD" && words[0] != "GPU"))
            continue;
        const Words columns(words.begin() + 1, words.end());
        requireGpus(topology, columns.size(), Vendor::Nvidia);
        if (columns.size() < topology.gpus.size())
            throw Error("The table is cut short, in its headings.");
        forEachPairCell(topology, readTable(report, line, columns, columns), columns.size(),
                        [&](Connection& connection, auto cell) {
                            if (const auto value = leadingNumber(cell))
                                connection.metrics[*metric] = *value;
                        });
        last = metric;
    }
    if (topology.gpus.empty())
        return std::nullopt;
    if (last != Metric::Latency)
        topology.note(Cause::P2pTestCut);
    // Without access, the "Enabled" tables quietly hold copies through the host.
    for (auto& [pair, connection] : topology.connections)
        if (valueOf(connection.metrics, Metric::Access) == 0)
            for (const auto metric : {Metric::OneWay, Metric::BothWays, Metric::Latency})
                connection.metrics.erase(metric);
    if (topology.gpus[0].place.address.empty())
        topology.note(Cause::SampleOrder);
    else
        for (auto& gpu : topology.gpus)
            gpu.index.reset();
    return topology;
}

std::optional<Topology> readTopologyQuery(const Report& report)
{
    Topology topology;
    Connection* current = nullptr;
    std::size_t hostLines = 0;
    for (std::size_t line = 0; line < report.lines.size(); ++line) {
        const auto& words = report.words[line];
        if (words.size() >= 3 && isNumbered(words[0], "GPU") && words[1] == "<->") {
            const std::size_t from = toInteger(words[0].substr(3)).value_or(0);
            const auto peer = words[2].substr(0, words[2].find(':'));
            const std::size_t to = isNumbered(peer, "GPU") ? toInteger(peer.substr(3)).value_or(0) : from;
            requireGpus(topology, std::max(from, to) + 1, Vendor::Nvidia);
            current = from == to ? nullptr : &topology.connections[{from, to}];
            hostLines += peer == "CPU" ? 1 : 0;
            if (current)
                current->metrics[Metric::Access] = 1;
        }
        const auto text = lowered(report.lines[line]);
        for (const auto& [label, metric] :
             {std::pair("access supported:", Metric::Access), std::pair("atomic supported:", Metric::Atomics),
              std::pair("rank:", Metric::Rank)})
            if (const auto value = after(text, label); current && !value.empty())
                current->metrics[metric] = leadingNumber(value).value_or(value == "yes" ? 1 : 0);
    }
    if (topology.gpus.empty())
        return std::nullopt;
    topology.sources = {"topologyQuery"};
    topology.note(Cause::SampleOrder);
    // It lists only the pairs that have access, and then every GPU with the CPU.
    if (hostLines < topology.gpus.size()) {
        topology.note(Cause::TopologyQueryCut);
        return topology;
    }
    for (const auto pair : topology.pairs())
        for (const auto direction : {pair, pair.reversed()})
            topology.connections[direction].metrics.try_emplace(Metric::Access, 0);
    return topology;
}

} // namespace graphtune
