#pragma once

#include "core/model/graph.h"

namespace graphtune {

struct DumpLabel {
    Node node;
    std::vector<std::string> bodies; ///< The graphs that the node holds, as "graph_K".
    bool isHip = false;              ///< It has something that only HIP writes.
};

/// Reads one node of a CUDA or HIP dump from its DOT attributes, plain or verbose.
DumpLabel readDumpLabel(std::string_view label, std::string_view shape);

} // namespace graphtune
