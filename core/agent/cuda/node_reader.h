#pragma once

#include "core/agent/cuda/driver.h"
#include "core/agent/exec/skeleton.h"

namespace graphtune {

/// Drivers before CUDA 13.2 name a conditional node's bodies only when it is added.
void rememberConditional(CUgraphNode node, const CUDA_CONDITIONAL_NODE_PARAMS& parameters);
std::vector<GraphHandle> cudaConditionalBodies(CUgraphNode node);

/// The ids of the attributes that describe a kernel.
std::vector<int> cudaAttributesRead();

// These throw Error.
NodeKind cudaKindOf(CUgraphNode node);
/// Empty on a driver whose edges are all of one kind.
std::optional<EdgeList> cudaEdgesWithKinds(std::span<const NodeHandle> nodes);
void describeCudaNodes(const Skeleton& skeleton, Graph& graph);
/// With `func` set also where the program gave a CUkernel.
CUDA_KERNEL_NODE_PARAMS kernelParameters(CUgraphNode node);

} // namespace graphtune
