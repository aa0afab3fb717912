#pragma once

#include "core/drivers/command_buffer_api.h"
#include "core/model/graph.h"

#include <memory>

namespace graphtune {

/// What the loader calls after our layer.
OpenClApi& cl();

/// The file of the loader that has called our layer.
std::string& loaderFile();

/// Chooses the one platform whose command buffers are watched: the first that the program asks for them.
/// Returns whether that is this one.
bool adoptPlatform(cl_platform_id platform);

/// Of the adopted platform.
const CommandBufferApi& commandBuffers();
std::string platformVersion();

/// PoCL before 5.0 reads a kernel's arguments when the buffer is enqueued, not when the command is recorded.
bool readsArgumentsAtLaunch();

cl_device_id deviceOf(cl_command_queue queue);
Device describeDevice(cl_device_id device);

struct Release {
    void operator()(cl_kernel kernel) const { cl().clReleaseKernel(kernel); }
    void operator()(cl_event event) const { cl().clReleaseEvent(event); }
    void operator()(cl_mem memory) const { cl().clReleaseMemObject(memory); }
    void operator()(CommandBuffer buffer) const { commandBuffers().release(buffer); }
};

template <typename Handle>
using Retained = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

} // namespace graphtune
