// The keys and names of a stored graph. fields.h has the rules.
#pragma once

#include "core/model/stored_graph.h"

namespace graphtune::schema {

template <typename T, typename Struct>
concept Is = std::same_as<std::remove_const_t<T>, Struct>;

constexpr auto namesOf(Backend)
{
    return std::array{"cuda", "opencl", "hip"};
}
constexpr auto namesOf(EdgeKind)
{
    return std::array{"full", "programmatic", "launch-completion"};
}
constexpr auto namesOf(NodeKind)
{
    return std::array{"unknown",  "kernel",       "memcpy",       "memset",           "host",           "child-graph",
                      "empty",    "event-wait",   "event-record", "semaphore-signal", "semaphore-wait", "mem-alloc",
                      "mem-free", "batch-mem-op", "conditional",  "barrier"};
}
void fields(Is<KernelFacts> auto& value, auto key)
{
    key("grid", value.grid), key("block", value.block), key("dynamicSharedBytes", value.dynamicSharedBytes),
        key("staticSharedBytes", value.staticSharedBytes), key("registers", value.registers),
        key("maxGroupSize", value.maxGroupSize), key("requiredGroup", value.requiredGroup),
        key("maxResidentBlocks", value.maxResidentBlocks), key("deviceUpdatable", value.deviceUpdatable),
        key("groupSizeHazard", value.groupSizeHazard);
}
void fields(Is<Field> auto& value, auto key)
{
    key("name", value.name), key("text", value.text);
}
void fields(Is<Node> auto& value, auto key)
{
    key("kind", value.kind), key("name", value.name), key("detail", value.detail), key("parent", value.parent),
        key("body", value.body), key("kernel", value.kernel), key("peerCopy", value.peerCopy),
        key("attributes", value.attributes), key("fields", value.fields);
}
void fields(Is<Edge> auto& value, auto key)
{
    key("from", value.from), key("to", value.to), key("kind", value.kind);
}
void fields(Is<Device> auto& value, auto key)
{
    key("name", value.name), key("driver", value.driver), key("address", value.address),
        key("leastPriority", value.leastPriority), key("greatestPriority", value.greatestPriority),
        key("maxWindowBytes", value.maxWindowBytes), key("syncDomains", value.syncDomains),
        key("carveout", value.carveout), key("clusters", value.clusters), key("cooperative", value.cooperative),
        key("updatesInPlace", value.updatesInPlace), key("maxWorkItems", value.maxWorkItems),
        key("computeUnits", value.computeUnits), key("multiprocessors", value.multiprocessors),
        key("setAsideBytes", value.setAsideBytes), key("hipVersion", value.hipVersion);
}
void fields(Is<Multiprocessors> auto& value, auto key)
{
    key("count", value.count), key("major", value.major), key("minor", value.minor), key("warpSize", value.warpSize),
        key("threads", value.threads), key("threadsPerBlock", value.threadsPerBlock), key("registers", value.registers),
        key("registersPerBlock", value.registersPerBlock), key("sharedBytes", value.sharedBytes),
        key("sharedBytesPerBlock", value.sharedBytesPerBlock),
        key("sharedBytesPerBlockOptIn", value.sharedBytesPerBlockOptIn),
        key("reservedSharedBytesPerBlock", value.reservedSharedBytesPerBlock);
}
void fields(Is<Graph> auto& value, auto key)
{
    key("backend", value.backend), key("name", value.name), key("nodes", value.nodes), key("edges", value.edges),
        key("flags", value.flags), key("device", value.device), key("observedOrder", value.observedOrder),
        key("sharesMemory", value.sharesMemory);
}
void fields(Is<PackedGraph> auto& value, auto key)
{
    key("frame", value.frame), key("distinct", value.distinct), key("uses", value.uses), key("edges", value.edges);
}
void fields(Is<PeerCopy> auto& value, auto key)
{
    key("from", value.from), key("to", value.to), key("bytes", value.bytes);
}

} // namespace graphtune::schema
