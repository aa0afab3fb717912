#pragma once

#include "core/model/graph.h"

namespace graphtune::explain {

/// A caption and its text, which wraps under itself.
std::string captioned(const Field& field, std::size_t captionWidth = 10);

/// Throws Error unless the file has a graph with this number, counted from 1.
void requireGraphNumber(const std::string& file, std::size_t graphs, std::size_t number);

} // namespace graphtune::explain
