#pragma once

#include "core/model/graph.h"

namespace graphtune {

/// Adds the rows of a Graphviz record to `fields`, and returns the text that it starts with, if any. Throws Error.
std::string readRecordFields(std::string_view record, std::vector<ListedField>& fields);

/// Without the backslashes that DOT and records escape by.
std::string unescaped(std::string_view text);

} // namespace graphtune
