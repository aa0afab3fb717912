// nvidia-smi topo -m and topo -p2p.

#include "core/base/text.h"
#include "core/topology/sources/readers.h"

#include <algorithm>

namespace graphtune {
namespace {

std::optional<PciDistance> distanceOf(std::string_view cell)
{
    for (const auto distance :
         {PciDistance::Pix, PciDistance::Pxb, PciDistance::Phb, PciDistance::Node, PciDistance::Sys})
        if (cell == distanceName(distance))
            return distance;
    return cell == "SOC" ? std::optional(PciDistance::Sys) : std::nullopt;
}

void readCell(Connection& connection, std::string_view cell, Topology& topology)
{
    constexpr std::array refusals{"CNS", "GNS", "TNS", "NS", "DR"};
    if (isNumbered(cell, "NV")) {
        connection.kind = LinkKind::NvLink;
        connection.metrics[Metric::Links] = leadingNumber(cell.substr(2)).value_or(0);
    } else if (const auto distance = distanceOf(cell)) {
        connection.kind = LinkKind::Pcie;
        connection.distance = distance;
    } else if (cell == "OK" || std::ranges::count(refusals, cell) > 0) {
        connection.metrics[Metric::Access] = cell == "OK" ? 1 : 0;
        topology.note(Cause::CapabilityUnknown);
    } else if (cell != "U") {
        topology.note(Reason(Cause::UnknownCell, cell));
    }
}

/// The words after a row's cells. A blank affinity leaves no word, so with fewer words only a list is sure to be CPUs.
void readAffinity(std::span<const std::string_view> words, std::size_t headings, Place& place, Topology& topology)
{
    NumaNode node;
    const bool isWhole = words.size() >= headings;
    if (!words.empty() && isCpuList(words[0]) && (isWhole || !toInteger(words[0])))
        node.cpus = words[0];
    if (words.size() > 1 && headings > 1 && (isWhole || !node.cpus.empty()))
        node.index = toInteger(words[1]);
    if (node.index || !node.cpus.empty())
        place.numa = topology.numaNodeFor(node);
}

std::string nicName(const Report& report, std::string_view column)
{
    for (const auto& words : report.words)
        if (words.size() == 2 && words[0] == std::string(column) + ":")
            return std::string(words[1]);
    return std::string(column);
}

bool isMatrixHeader(const Report& report, std::size_t line)
{
    const auto& words = report.words[line];
    const bool rowFollows = line + 1 < report.words.size() && report.words[line + 1][0] == words[0];
    if (words[0] != "GPU0" || std::ranges::count(words, "X") > 0)
        return false;
    // rocm-smi has the same headings, over other cells.
    if (rowFollows)
        return report.words[line + 1].size() == 1 || report.words[line + 1][1] == "X";
    return words.size() > 1 && words[1] == "GPU1" && !report.contains("ROCm System");
}

void readMatrix(const Report& report, std::size_t line, Topology& topology)
{
    const auto& headings = report.words[line];
    const Words devices(headings.begin(), std::ranges::find(headings, "CPU"));
    const std::size_t gpuCount = std::ranges::count_if(devices, [](auto word) { return isNumbered(word, "GPU"); });
    const std::size_t affinities = std::ranges::count(headings, "Affinity") + std::ranges::count(headings, "ID");
    requireGpus(topology, gpuCount, Vendor::Nvidia);
    const auto table = readTable(report, line, devices, {devices.begin(), devices.begin() + gpuCount});
    if (line + gpuCount + 1 == report.lines.size() && table.rows.back().size() < table.rows.front().size())
        throw Error("The table is cut short, in the row for {}.", devices[gpuCount - 1]);
    if (line + devices.size() >= report.lines.size())
        topology.note(Cause::NvidiaSmiCut);

    forEachPairCell(topology, table, gpuCount,
                    [&](Connection& connection, auto cell) { readCell(connection, cell, topology); });
    for (std::size_t gpu = 0; gpu < gpuCount && affinities > 0; ++gpu)
        readAffinity(std::span(table.rows[gpu]).subspan(devices.size()), affinities, topology.gpus[gpu].place,
                     topology);
    if (devices.size() > gpuCount)
        topology.nics.clear();
    for (std::size_t column = gpuCount; column < devices.size(); ++column) {
        auto& nic = topology.nics.emplace_back();
        nic.name = nicName(report, devices[column]);
        for (std::size_t gpu = 0; gpu < gpuCount; ++gpu)
            if (const auto distance = distanceOf(table.rows[gpu][column]))
                nic.distances[gpu] = *distance;
    }
}

} // namespace

std::optional<Topology> readNvidiaSmi(const Report& report)
{
    Topology topology;
    topology.sources = {"nvidia-smi"};
    for (std::size_t line = 0; line < report.lines.size(); ++line) {
        if (!isMatrixHeader(report, line))
            continue;
        const auto earlier = topology;
        readMatrix(report, line, topology);
        for (const auto& [pair, connection] : earlier.connections)
            if (earlier.gpus.size() != topology.gpus.size() ||
                (connection.kind != LinkKind::Unknown && connection.kind != topology.between(pair).kind))
                throw Error(
                    "It holds nvidia-smi tables of different machines. Open them one by one, and compare them.");
    }
    return topology.gpus.empty() ? std::nullopt : std::optional(topology);
}

} // namespace graphtune
