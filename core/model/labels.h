#pragma once

#include "core/model/graph.h"

namespace graphtune {

constexpr std::string_view observedOrderNote = "observed order, not dependencies";
/// The field for a kernel's static and dynamic shared memory together, where the source gives only their sum.
constexpr std::string_view sharedBytesField = "Shared bytes";
/// The field for the node that a traced one was cloned from, as "graph 2, node 5".
constexpr std::string_view sourceNodeField = "Source node";

std::string_view kindName(NodeKind kind);
std::string_view edgeKindName(EdgeKind kind);

/// The C++ name for a mangled symbol; any other text unchanged.
std::string demangled(const std::string& symbol);

/// A kernel's name without scopes, template arguments and parameters, or another node's kind.
std::string nodeTitle(const Node& node);

/// The launch shape, or the node's own detail.
std::string nodeSubtitle(const Node& node);

/// Everything known about the node apart from its editable attributes.
std::vector<Field> nodeFacts(const Graph& graph, NodeId id);

std::vector<Field> graphFacts(const Graph& graph);

} // namespace graphtune
