#include "core/structure/node_table.h"

#include "core/base/text.h"
#include "core/model/labels.h"

#include <algorithm>

namespace graphtune {

NodeTable::NodeTable(const Structure& structure, const Figures& figures, const Edits& edits,
                     std::span<const NodeId> nodes, bool byKernel)
    : m_structure(structure), m_figures(figures), m_byKernel(byKernel)
{
    std::vector<std::optional<std::size_t>> rowOfName(structure.names.entries.size());
    for (const NodeId node : nodes) {
        const auto occupancy = occupancyOf(*structure.graph, edits, node);
        auto& at = rowOfName[structure.names.numbers[node]];
        if (!byKernel || !at) {
            at = m_rows.size();
            m_rows.push_back({.nodes = {}, .slack = figures.paths.slack[node], .occupancy = occupancy});
        }
        auto& row = m_rows[*at];
        row.nodes.push_back(node);
        row.slack = std::min(row.slack, figures.paths.slack[node]);
        if (row.occupancy != occupancy)
            row.occupancy.reset();
        if (figures.isTimed(node)) {
            row.nanoseconds = row.nanoseconds.value_or(0) + figures.durations[node];
            row.start = row.start ? std::min(row.start, figures.starts[node]) : figures.starts[node];
        }
    }
}

std::optional<double> NodeTable::number(const NodeRow& row, NodeColumn column) const
{
    switch (column) {
    case NodeColumn::Count:
        return row.nodes.size();
    case NodeColumn::Time:
    case NodeColumn::Share:
        return row.nanoseconds;
    case NodeColumn::Start:
        return row.start;
    case NodeColumn::Slack:
        return row.slack;
    case NodeColumn::Occupancy:
        return row.occupancy ? std::optional(row.occupancy->share) : std::nullopt;
    case NodeColumn::Size: {
        const auto& grid = m_structure.graph->nodes[row.nodes[0]].kernel.grid;
        return grid.empty() ? std::nullopt
                            : std::optional(std::accumulate(grid.begin(), grid.end(), 1.0, std::multiplies<double>()));
    }
    default:
        return row.nodes[0];
    }
}

void NodeTable::sort(NodeColumn column, bool descending)
{
    const auto& names = m_structure.names;
    std::vector<double> alphabetical(names.entries.size());
    if (column == NodeColumn::Name) {
        std::multimap<std::string, std::size_t> sorted;
        for (std::size_t at = 0; at < names.entries.size(); ++at)
            sorted.emplace(lowered(names.entries[at].brief), at);
        for (double place = 0; const auto& [name, at] : sorted)
            alphabetical[at] = place++;
    }
    std::vector<std::tuple<bool, double, NodeId, std::size_t>> keys;
    for (const auto& row : m_rows) {
        const auto key = column == NodeColumn::Name ? alphabetical[names.numbers[row.nodes[0]]] : number(row, column);
        keys.emplace_back(!key, key.value_or(0) * (descending ? -1 : 1), row.nodes[0], keys.size());
    }
    std::ranges::sort(keys);
    std::vector<NodeRow> rows;
    rows.reserve(keys.size());
    for (const auto& key : keys)
        rows.push_back(std::move(m_rows[std::get<3>(key)]));
    m_rows = std::move(rows);
}

bool NodeTable::has(NodeColumn column) const
{
    switch (column) {
    case NodeColumn::Node:
    case NodeColumn::Start:
        return !m_byKernel && (column == NodeColumn::Node || m_figures.paths.timed);
    case NodeColumn::Count:
        return m_byKernel;
    case NodeColumn::Time:
    case NodeColumn::Share:
        return m_figures.paths.timed;
    case NodeColumn::Size:
        return !m_byKernel &&
               std::ranges::any_of(m_rows, [&](const NodeRow& row) { return !text(row, column).empty(); });
    case NodeColumn::Occupancy:
        return std::ranges::any_of(m_rows, [](const NodeRow& row) { return row.occupancy.has_value(); });
    default:
        return true;
    }
}

std::string NodeTable::text(const NodeRow& row, NodeColumn column) const
{
    if (column == NodeColumn::Size)
        return nodeSubtitle(m_structure.graph->nodes[row.nodes[0]]);
    const auto value = number(row, column);
    if (!value)
        return {};
    switch (column) {
    case NodeColumn::Name:
        return m_structure.names.of(row.nodes[0]).brief;
    case NodeColumn::Time:
    case NodeColumn::Start:
        return formatDuration(*value);
    case NodeColumn::Share:
        return m_figures.paths.work > 0 ? fmt::format("{:.1f}%", 100 * *value / m_figures.paths.work) : "";
    case NodeColumn::Slack:
        return *value > 0 ? formatPathLength(m_figures.paths, *value) : "none";
    case NodeColumn::Occupancy:
        return formatOccupancy(*row.occupancy);
    default:
        return fmt::format("{:.0f}", *value);
    }
}

} // namespace graphtune
