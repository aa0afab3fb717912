#pragma once

#include "core/graph/graph.h"

namespace graphtune {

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
