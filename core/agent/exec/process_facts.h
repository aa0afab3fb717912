#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>

namespace graphtune {

/// What the program has done that bears on all of its graphs. No driver call asks about these, so hooks note them.
struct ProcessFacts {
    /// With other GPUs or processes. It is never taken back: a peer may still hold what was exported.
    std::atomic<bool> sharesMemory = false;
    std::atomic<bool> usesUserObjects = false;
    std::atomic<bool> usesGreenContexts = false;

    /// Of modules and libraries. A clone does not keep its kernels loaded, and asking about one that has gone crashes.
    std::atomic<std::uint64_t> unloads = 0;
    std::mutex unloadMutex; ///< Held to count an unload, and to put one off.
};

inline constinit ProcessFacts processFacts;

} // namespace graphtune
