#pragma once

#include "core/model/graph.h"

#include <set>

namespace graphtune {

struct EditKey {
    NodeId node = 0;
    EditKind kind = Attribute::Priority;

    auto operator<=>(const EditKey&) const = default;
};

/// How a variant differs from the program's own graph.
using Edits = std::map<EditKey, Value>;

/// The edited value, else the program's own; nothing if that is unknown.
std::optional<Value> effectiveValue(const Graph& graph, const Edits& edits, EditKey key);

/// Adds an edit, or removes it where it would change nothing.
void setEdit(const Graph& graph, Edits& edits, EditKey key, Value value);

std::set<EditKind> kindsOf(const Edits& edits);

/// What an update from one variant to the other has to carry, undone edits included.
std::set<EditKey> differences(const Edits& from, const Edits& to);

/// One line, such as "work-group 64x4 on 8 nodes".
std::string summarize(const Graph& graph, const Edits& edits);

/// "node 3 (blur_rows)".
std::string mention(const Graph& graph, NodeId node);

} // namespace graphtune
