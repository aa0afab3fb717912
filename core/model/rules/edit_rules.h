#pragma once

#include "core/model/edits.h"

namespace graphtune {

/// Why this device cannot have the attribute at all; empty if it can, or is unknown.
std::string unavailableReason(const Graph& graph, EditKind kind);

/// Why an attribute that the runtime accepts still does nothing; empty if it acts.
std::string_view ignoredReason(Backend backend, EditKind kind);
/// Whether the backend has it, and does not ignore it.
bool actsOn(Backend backend, EditKind kind);

/// The values that the device takes on this node, in words.
std::string rangeText(const Graph& graph, NodeId node, EditKind kind);

/// Valid values worth offering for all of the nodes. Where the range is large, these are only some.
std::vector<Value> suggestedValues(const Graph& graph, std::span<const NodeId> nodes, EditKind kind);

/// Why the value is invalid; empty if it is valid.
std::string invalidReason(const Graph& graph, EditKey key, const Value& value);

/// Throws Error for the first invalid edit.
void requireValid(const Graph& graph, const Edits& edits);
/// Also throws Error for risky edits that are not confirmed.
void requireAllowed(const Graph& graph, const Edits& edits, bool riskConfirmed);

/// How the edits could change the program's results or hang it, as sentences on the first few. Empty when they are
/// safe.
std::vector<std::string> risksOf(const Graph& graph, const Edits& edits);

} // namespace graphtune
