#pragma once

#include "core/agent/cuda/driver.h"

namespace graphtune {

// These throw Error.

/// The address in the kernel's parameter, if the window lies within that buffer.
CUdeviceptr cudaWindowBase(NodeId id, CUgraphNode node, const AccessWindow& window);

/// Raises the context's share of L2 for persisting lines, until the last such result is gone.
std::shared_ptr<void> setCacheAside(const std::shared_ptr<const Residence>& residence, std::size_t bytes);

} // namespace graphtune
