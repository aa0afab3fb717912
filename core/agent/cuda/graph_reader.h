#pragma once

#include "core/agent/cuda/driver.h"
#include "core/graph/graph.h"

namespace graphtune {

/// Drivers before CUDA 13.2 name a conditional node's bodies only when it is added.
void rememberConditional(CUgraphNode node, const CUDA_CONDITIONAL_NODE_PARAMS& parameters);

struct ReadGraph {
    Graph graph;
    std::vector<CUgraphNode> handles; ///< By NodeId.
};

/// Describes a graph with all that it holds. Throws Error.
ReadGraph readGraph(CUgraph source, std::uint64_t flags);

std::vector<CUgraphNode> nodesOf(CUgraph graph);

/// A kernel node's parameters, with `func` set also where the program gave a CUkernel. Throws Error.
CUDA_KERNEL_NODE_PARAMS kernelParameters(CUgraphNode node);

} // namespace graphtune
