#pragma once

#include "core/model/rules/occupancy.h"
#include "core/structure/figures.h"
#include "core/structure/folding.h"

namespace graphtune {

enum class NodeColumn { Node, Name, Count, Time, Share, Start, Slack, Size, Occupancy };

/// By NodeColumn. The command line takes them in lower case.
inline constexpr std::array nodeColumnNames{"Node",  "Name",  "Count", "Time",     "Share",
                                            "Start", "Slack", "Size",  "Occupancy"};

/// One node, or all of one kernel's. What is not known, or differs among them, is empty.
struct NodeRow {
    std::vector<NodeId> nodes;
    std::optional<double> nanoseconds = {}; ///< Their sum.
    std::optional<double> start = {};       ///< The earliest.
    double slack = 0;                       ///< The least.
    std::optional<Occupancy> occupancy = {};
};

/// The rows that the window and the command line list. `structure` and `figures` must outlive it.
class NodeTable {
public:
    NodeTable(const Structure& structure, const Figures& figures, const Edits& edits, std::span<const NodeId> nodes,
              bool byKernel);

    /// Rows that tie, or lack the figure, stay in the order of their nodes.
    void sort(NodeColumn column, bool descending);

    const std::vector<NodeRow>& rows() const { return m_rows; }
    /// Whether the column has anything to say.
    bool has(NodeColumn column) const;
    std::string text(const NodeRow& row, NodeColumn column) const;

private:
    std::optional<double> number(const NodeRow& row, NodeColumn column) const;

    const Structure& m_structure;
    const Figures& m_figures;
    bool m_byKernel;
    std::vector<NodeRow> m_rows;
};

} // namespace graphtune
