#pragma once

#include "core/model/graph.h"

namespace graphtune {

constexpr std::string_view observedOrderNote = "observed order, not dependencies";

std::string_view kindName(NodeKind kind);
std::string_view edgeKindName(EdgeKind kind);

/// The C++ name for a mangled symbol; any other text unchanged.
std::string demangled(const std::string& symbol);

/// A kernel's name without scopes, template arguments and parameters, or another node's kind.
std::string nodeTitle(const Node& node);

/// One line for a node that is not a kernel, such as a copy's direction and size.
std::string nodeDetail(const Node& node);

/// "HtoD", or nothing where the direction is unknown.
std::string directionText(const CopyFacts& copy);

/// A sentence or two; nothing where there is no hazard.
std::string hazardText(const GroupSizeHazard& hazard);
/// Why another size cannot be rehearsed, for the hazards of that sort.
std::string rehearsalObstacleText(const GroupSizeHazard& hazard);

/// The launch shape, or the node's own detail.
std::string nodeSubtitle(const Node& node);

/// Everything known about the node apart from its editable attributes.
std::vector<Field> nodeFacts(const Graph& graph, NodeId id);

std::vector<Field> graphFacts(const Graph& graph);

} // namespace graphtune
