#pragma once

#include "core/model/graph.h"

#include <nlohmann/json_fwd.hpp>

namespace graphtune {

/// Reads a node of formats 1 and 2, which kept its facts as the text that was shown. False for any other node.
bool readOlderForm(const nlohmann::json& json, Node& node);

} // namespace graphtune
