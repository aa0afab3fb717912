#pragma once

#include <array>
#include <cstddef>
#include <string_view>

namespace graphtune {

enum class Backend { Cuda, OpenCl, Hip };

/// What a backend calls the things that all of them have.
struct BackendWords {
    std::string_view grid, block, units, staticShared, requiredGroup, groupMembers, freshExec;
    std::array<std::string_view, 4> flags; ///< By bit.
};

inline constexpr BackendWords cudaWords{.grid = "Grid",
                                        .block = "block",
                                        .units = "multiprocessors",
                                        .staticShared = "Static shared",
                                        .requiredGroup = "Required cluster",
                                        .groupMembers = "blocks",
                                        .freshExec = "a new exec",
                                        .flags = {"auto-free on launch", "upload", "device launch", "node priority"}};
inline constexpr BackendWords openClWords{.grid = "Global size",
                                          .block = "work-group",
                                          .units = "compute units",
                                          .staticShared = "Local memory",
                                          .requiredGroup = "Required group",
                                          .groupMembers = "work-items",
                                          .freshExec = "a newly recorded buffer",
                                          .flags = {"simultaneous use", "mutable"}};

/// How the backends differ, for the code that they share.
struct BackendTraits {
    std::string_view name;
    const BackendWords& words;
    bool hasExecs = false;           ///< A graph is instantiated, and its exec can be updated from another graph.
    bool hasThreeAxes = false;       ///< Whatever the number that a kernel uses.
    bool schedulesBranches = false;  ///< Priorities or the order of branches decide which work goes first.
    bool hasPriorityFlag = false;    ///< Priorities act only in an exec that has cuda_flag::nodePriority.
    bool ignoresAttributes = false;  ///< It stores them, but no launch reads them.
    bool startsOldestBranch = false; ///< A fork's branches go by the age of their first nodes, not by its edges.
    bool needsLaunchMarkers = false; ///< No call makes a stream wait for an exec, so an event follows each launch.
    bool tracesNodes = false;        ///< A tracer times the nodes of the program's own launches.
    bool runsOnParts = false;        ///< A program can be confined to a part of a device.
};

/// In the order of Backend.
inline constexpr std::array backendTable{
    BackendTraits{.name = "CUDA",
                  .words = cudaWords,
                  .hasExecs = true,
                  .hasThreeAxes = true,
                  .schedulesBranches = true,
                  .hasPriorityFlag = true,
                  .startsOldestBranch = true,
                  .tracesNodes = true},
    BackendTraits{.name = "OpenCL", .words = openClWords, .runsOnParts = true},
    BackendTraits{.name = "HIP",
                  .words = cudaWords,
                  .hasExecs = true,
                  .hasThreeAxes = true,
                  .schedulesBranches = true,
                  .ignoresAttributes = true,
                  .needsLaunchMarkers = true,
                  .tracesNodes = true},
};

constexpr const BackendTraits& traitsOf(Backend backend)
{
    return backendTable.at(static_cast<std::size_t>(backend));
}

constexpr std::string_view backendName(Backend backend)
{
    return traitsOf(backend).name;
}

} // namespace graphtune
