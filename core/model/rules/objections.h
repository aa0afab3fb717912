#pragma once

#include "core/model/outcome.h"

namespace graphtune {

/// A sentence for each kernel and objection, with the sizes that it concerns.
std::vector<std::string> objectionLines(const Graph& graph, std::span<const RuledOut> ruledOut);

} // namespace graphtune
