#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace graphtune::demo {

#define DEVICE inline
#define GLOBAL
#include "resources/demo/stages.h"
#undef DEVICE
#undef GLOBAL

enum Buffer { Frame, Scene, Rows, Blurred, Edges, Outline, Counts, Curve, Exposure, BufferCount };

std::size_t wordsIn(Buffer buffer);

struct Stage {
    std::string kernel; ///< Empty for the stage that clears its one buffer.
    std::vector<Buffer> buffers;
    std::vector<std::size_t> after; ///< Positions of earlier stages.
    std::vector<std::size_t> threads;
    std::vector<std::size_t> group;
};

/// Three branches (blur, outline, tone curve) between rendering a frame and composing it.
const std::vector<Stage>& stages();

/// Runs a kernel of the pipeline on the CPU. Returns false for a name that is not one of them.
bool runOnHost(std::string_view kernel, std::span<std::uint32_t* const> buffers);

/// The pipeline as a graph on one device.
class Runner {
public:
    virtual ~Runner() = default;

    virtual std::string description() const = 0;
    virtual void launchAndWait() = 0;
    virtual std::vector<std::uint32_t> read(Buffer buffer) = 0;
};

// These throw Error where there is no such device.
std::unique_ptr<Runner> makeCudaRunner();
std::unique_ptr<Runner> makeOpenClRunner();

} // namespace graphtune::demo
