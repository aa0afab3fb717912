#pragma once

#include "core/agent/opencl/opencl_graph.h"

namespace graphtune {

/// What we keep for one of the program's command buffers.
struct BufferState {
    std::mutex mutex;
    std::shared_ptr<Recording> recording; ///< Until it is finalized.
    unsigned references = 1;
};

/// Null for a buffer that is not watched.
std::shared_ptr<BufferState> stateOf(CommandBuffer buffer);

/// Our version of a function on a buffer's life cycle; null if `name` is none of them.
void* bufferHook(std::string_view name, void* real);

/// Our version of a function that records a command; null if `name` is none of them.
void* commandHook(std::string_view name, void* real);

} // namespace graphtune
