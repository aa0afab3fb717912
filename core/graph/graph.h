#pragma once

#include "core/graph/attribute.h"

#include <array>
#include <map>

namespace graphtune {

/// A position in Graph::nodes.
using NodeId = std::uint32_t;

constexpr std::size_t maxGraphNodes = 2'000'000;
constexpr std::size_t maxGraphNesting = 64;

enum class NodeKind {
    Unknown,
    Kernel,
    Memcpy,
    Memset,
    Host,
    ChildGraph,
    Empty,
    EventWait,
    EventRecord,
    SemaphoreSignal,
    SemaphoreWait,
    MemAlloc,
    MemFree,
    BatchMemOp,
    Conditional,
    Barrier,
};

/// What is known of a kernel's launch. Anything that the source did not say is empty.
struct KernelFacts {
    Value grid; ///< Blocks for CUDA, the global size in work-items for OpenCL.
    Value block;
    std::optional<std::int64_t> dynamicSharedBytes;
    std::optional<std::int64_t> staticSharedBytes;
    std::optional<std::int64_t> registers;
    std::optional<std::int64_t> maxGroupSize; ///< Work-items in a group, or blocks in a cluster.
    Value requiredGroup;                      ///< The work-group or cluster shape that it was compiled for.
    std::optional<std::int64_t> maxResidentBlocks;
    bool deviceUpdatable = false;
    std::string groupSizeHazard; ///< Why results may depend on the work-group size; empty when they cannot.

    bool operator==(const KernelFacts&) const = default;
};

struct Field {
    std::string name;
    std::string text;

    bool operator==(const Field&) const = default;
};

/// A copy from one GPU to another, by their PCI addresses.
struct PeerCopy {
    std::string from;
    std::string to;
    std::uint64_t bytes = 0;

    bool operator==(const PeerCopy&) const = default;
};

struct Node {
    NodeKind kind = NodeKind::Unknown;
    std::string name;   ///< A kernel's symbol, or the source's word for a kind that we do not know.
    std::string detail; ///< One line for nodes that are not kernels, such as a copy's size.
    /// The child-graph or conditional node that holds this one. It always comes earlier in Graph::nodes.
    std::optional<NodeId> parent;
    std::uint32_t body = 0; ///< Which of the parent's bodies.
    KernelFacts kernel;
    std::optional<PeerCopy> peerCopy;
    std::map<Attribute, Value> attributes; ///< A missing entry is unknown; an empty value is not set.
    std::vector<Field> fields;

    bool operator==(const Node&) const = default;
};

enum class EdgeKind { Full, Programmatic, LaunchCompletion };

/// Both ends are in the same body.
struct Edge {
    NodeId from = 0;
    NodeId to = 0;
    EdgeKind kind = EdgeKind::Full;

    auto operator<=>(const Edge&) const = default;
};

struct Device {
    std::string name;
    std::string driver;
    std::string address; ///< The PCI address for CUDA, the platform's name for OpenCL.
    std::int64_t leastPriority = 0;
    std::int64_t greatestPriority = 0;
    std::int64_t maxWindowBytes = 0;
    std::int64_t syncDomains = 0;
    bool carveout = false;
    bool clusters = false;
    bool cooperative = false;
    bool updatesInPlace = false;
    Value maxWorkItems;
    std::optional<std::int64_t> computeUnits = {};

    bool operator==(const Device&) const = default;
};

/// CUDA's instantiation flags, by the driver's numbers.
namespace cuda_flag {
constexpr std::uint64_t autoFree = 1;
constexpr std::uint64_t upload = 2;
constexpr std::uint64_t deviceLaunch = 4;
constexpr std::uint64_t nodePriority = 8;
} // namespace cuda_flag

/// A root graph, with its child graphs and conditional bodies in the same lists.
struct Graph {
    Backend backend = Backend::Cuda;
    std::string name;
    std::vector<Node> nodes;
    std::vector<Edge> edges;
    std::optional<std::uint64_t> flags; ///< Of the instantiation, or of the command buffer.
    std::optional<Device> device;

    bool operator==(const Graph&) const = default;
};

std::size_t kernelCount(const Graph& graph);

/// Throws Error unless the graph keeps the rules stated above and has no cycle.
void requireWellFormed(const Graph& graph);

/// Every node after its dependencies. Shorter than `nodeCount` if there is a cycle.
std::vector<NodeId> topologicalOrder(std::size_t nodeCount, std::span<const Edge> edges);

} // namespace graphtune
