// GPUs on NVSwitches: rows above and below a bar that holds the switches.

#include "core/topology/diagram/panels.h"

#include <algorithm>
#include <set>

namespace graphtune {
namespace {

constexpr Size gpuSize{60, 32};
constexpr double gpuGap = 7;
constexpr double dropLength = 40;
constexpr double barHeight = 44;
constexpr double rowPadding = 7;
constexpr double frameHeading = 20;
constexpr double rowHeight = gpuSize.height + frameHeading + rowPadding;
constexpr double spineWidth = 16;
constexpr std::size_t mostInRow = 12;
constexpr Part fabric{Part::Kind::Fabric, 0};

using Row = std::vector<std::size_t>;

std::vector<Row> rowsOf(const Topology& topology, const Row& gpus)
{
    Row ordered;
    for (const auto& group : groupedByNuma(topology, gpus))
        ordered.insert(ordered.end(), group.begin(), group.end());
    const auto rowCount = 2 * ((gpus.size() - 1) / (2 * mostInRow) + 1);
    const auto length = (gpus.size() - 1) / rowCount + 1;
    std::vector<Row> rows;
    for (std::size_t at = 0; at < ordered.size(); ++at)
        (at % length == 0 ? rows.emplace_back() : rows.back()).push_back(ordered[at]);
    return rows;
}

double linkCount(const Topology& topology, std::size_t gpu)
{
    double count = topology.gpus[gpu].switchLinkCount();
    for (std::size_t other = 0; topology.gpus[gpu].switchLinks.empty() && other < topology.gpus.size(); ++other)
        count = std::max(count, valueOf(topology.between({gpu, other}).metrics, Metric::Links).value_or(0));
    return count;
}

void drawRow(TopologyDiagram& diagram, const Topology& topology, const Row& row, Box area, double barEdge)
{
    const bool isAbove = area.corner.y < barEdge;
    const double pitch = area.size.width / static_cast<double>(row.size());
    double left = area.corner.x;
    for (const auto& group : groupedByNuma(topology, row)) {
        const double width = pitch * static_cast<double>(group.size());
        if (const auto numa = topology.gpus[group[0]].place.numa) {
            diagram.shapes.push_back(
                {{{left + 1, area.corner.y}, {width - 2, rowHeight}}, Ink::Cpu, "", "", std::nullopt, true});
            diagram.captions.push_back(
                {{left + 8, area.corner.y + (isAbove ? frameHeading / 2 + 1 : rowHeight - frameHeading / 2)},
                 topology.numaLabel(*numa),
                 Ink::Quiet});
        }
        for (const auto gpu : group) {
            const Box box{{left + (pitch - gpuSize.width) / 2, area.corner.y + (isAbove ? frameHeading : rowPadding)},
                          gpuSize};
            const auto start = isAbove ? box.bottom() : box.top();
            const double links = linkCount(topology, gpu);
            diagram.shapes.push_back(gpuShape(topology, gpu, box));
            diagram.strokes.push_back({polyline({start, {start.x, barEdge}}),
                                       Ink::NvLink,
                                       std::min(2 + links / 4, 7.0),
                                       {Part::Kind::Gpu, gpu},
                                       fabric,
                                       fmt::format("{:.0f}", links),
                                       {start.x, barEdge + (isAbove ? -dropLength : dropLength) / 2}});
            left += pitch;
        }
    }
}

void drawBar(TopologyDiagram& diagram, Box bar, std::size_t switches)
{
    const double pitch = bar.size.width / static_cast<double>(std::max<std::size_t>(switches, 1));
    const bool showsEach = switches > 0 && pitch > 40;
    diagram.shapes.push_back({bar, Ink::NvLink, showsEach ? "" : "NVSwitch fabric",
                              showsEach      ? ""
                              : switches > 0 ? fmt::format("{} switches", switches)
                                             : "the source implies it, and lists no switches",
                              fabric});
    for (std::size_t at = 0; showsEach && at < switches; ++at)
        diagram.shapes.push_back(
            {{{bar.corner.x + pitch * static_cast<double>(at) + 4, bar.corner.y + 8}, {pitch - 8, barHeight - 16}},
             Ink::NvLink,
             "",
             pitch > 75 ? "NVSwitch" : "switch",
             fabric});
}

} // namespace

TopologyDiagram drawFabric(const Topology& topology)
{
    Row gpus;
    std::set<std::string> switches;
    for (std::size_t gpu = 0; gpu < topology.gpus.size(); ++gpu) {
        if (isOnFabric(topology, gpu))
            gpus.push_back(gpu);
        for (const auto& [address, links] : topology.gpus[gpu].switchLinks)
            switches.insert(address);
    }
    switches.erase("");
    TopologyDiagram diagram;
    if (gpus.empty())
        return diagram;
    const auto rows = rowsOf(topology, gpus);
    const bool hasSpine = rows.size() > 2;
    const double left = hasSpine ? spineWidth + 8 : 0;
    const double width = std::max(480.0, static_cast<double>(rows[0].size()) * (gpuSize.width + gpuGap));
    constexpr double tierHeight = 2 * (rowHeight + dropLength) + barHeight + 8;
    for (std::size_t at = 0; at < rows.size(); at += 2) {
        const double top = static_cast<double>(at) / 2 * tierHeight;
        const double barTop = top + rowHeight + dropLength;
        drawRow(diagram, topology, rows[at], {{left, top}, {width, rowHeight}}, barTop);
        drawBar(diagram, {{left, barTop}, {width, barHeight}}, hasSpine ? 0 : switches.size());
        if (at + 1 < rows.size())
            drawRow(diagram, topology, rows[at + 1], {{left, barTop + barHeight + dropLength}, {width, rowHeight}},
                    barTop + barHeight);
        if (const double middle = barTop + barHeight / 2; at > 0)
            diagram.strokes.push_back(
                {polyline({{left, middle - tierHeight}, {4, middle - tierHeight}, {4, middle}, {left, middle}}),
                 Ink::NvLink, 7, fabric, fabric});
        diagram.size = {left + width, top + tierHeight - 8};
    }
    return diagram;
}

} // namespace graphtune
