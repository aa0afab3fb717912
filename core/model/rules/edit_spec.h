#pragma once

#include "core/model/edits.h"

namespace graphtune {

/// An edit as typed, "NODES:ATTRIBUTE=VALUE", before there is a graph to apply it to.
struct EditSpec {
    std::string nodes; ///< Comma-separated node numbers, ranges and patterns for kernel names.
    EditKind kind = Attribute::Priority;
    Value value;

    /// Throws Error.
    static EditSpec parse(std::string_view text);

    std::vector<NodeId> matches(const Graph& graph) const;
};

bool allMatch(const Graph& graph, std::span<const EditSpec> specs);

/// Throws Error if a spec matches no kernel, a value is invalid, or nothing would change.
Edits resolveEdits(const Graph& graph, std::span<const EditSpec> specs);

} // namespace graphtune
