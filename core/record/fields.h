// The keys and names of everything that is sent or stored. Those of records are part of the capture format.
#pragma once

#include "core/record/messages.h"

#include <array>

namespace graphtune::schema {

// Enums are stored by these names, so reordering an enum is harmless as long as its list follows.
constexpr auto namesOf(Backend)
{
    return std::array{"cuda", "opencl", "hip"};
}
constexpr auto namesOf(EdgeKind)
{
    return std::array{"full", "programmatic", "launch-completion"};
}
constexpr auto namesOf(Route)
{
    return std::array{"not-applied", "in-place", "afresh", "next-start"};
}
constexpr auto namesOf(Check)
{
    return std::array{"unconfirmed", "confirmed", "no-effect"};
}
constexpr auto namesOf(Objection)
{
    return std::array{"other-bytes", "crash", "hang", "refused", "depends-on-order", "not-rehearsed"};
}
constexpr auto namesOf(Reach)
{
    return std::array{"unknown", "seen", "missed"};
}
constexpr auto namesOf(NodeKind)
{
    return std::array{"unknown",  "kernel",       "memcpy",       "memset",           "host",           "child-graph",
                      "empty",    "event-wait",   "event-record", "semaphore-signal", "semaphore-wait", "mem-alloc",
                      "mem-free", "batch-mem-op", "conditional",  "barrier"};
}
constexpr auto namesOf(LinkKind)
{
    return std::array{"unknown", "pcie", "nvlink", "xgmi"};
}
constexpr auto namesOf(PciDistance)
{
    return std::array{"pix", "pxb", "phb", "node", "sys"};
}
constexpr auto namesOf(Vendor)
{
    return std::array{"unknown", "nvidia", "amd"};
}
constexpr auto namesOf(SplitMode)
{
    return std::array{"equally", "counts", "affinity"};
}

constexpr auto tagsOf(const Record*)
{
    return std::array{"program",     "ended",   "graph",     "locked",      "launches",      "trial",
                      "trial-ended", "machine", "destroyed", "updates",     "update-failed", "node-times",
                      "note",        "changed", "recipe",    "work-traced", "memory-shared"};
}
constexpr auto tagsOf(const Command*)
{
    return std::array{"apply", "revert", "trace"};
}

template <typename T, typename Struct>
concept Is = std::same_as<std::remove_const_t<T>, Struct>;

// Each struct lists its fields once, for writing and for reading. The key is the member's name.
#define FIELD(member) visit(#member, value.member)

void fields(Is<KernelFacts> auto& value, auto visit)
{
    FIELD(grid), FIELD(block), FIELD(dynamicSharedBytes), FIELD(staticSharedBytes), FIELD(registers);
    FIELD(maxGroupSize), FIELD(requiredGroup), FIELD(maxResidentBlocks), FIELD(deviceUpdatable), FIELD(groupSizeHazard);
}
void fields(Is<Field> auto& value, auto visit)
{
    FIELD(name), FIELD(text);
}
void fields(Is<Node> auto& value, auto visit)
{
    FIELD(kind), FIELD(name), FIELD(detail), FIELD(parent), FIELD(body), FIELD(kernel), FIELD(peerCopy),
        FIELD(attributes), FIELD(fields);
}
void fields(Is<Edge> auto& value, auto visit)
{
    FIELD(from), FIELD(to), FIELD(kind);
}
void fields(Is<Device> auto& value, auto visit)
{
    FIELD(name), FIELD(driver), FIELD(address), FIELD(leastPriority), FIELD(greatestPriority), FIELD(maxWindowBytes);
    FIELD(syncDomains), FIELD(carveout), FIELD(clusters), FIELD(cooperative), FIELD(updatesInPlace),
        FIELD(maxWorkItems), FIELD(computeUnits), FIELD(multiprocessors), FIELD(setAsideBytes), FIELD(hipVersion);
}
void fields(Is<Multiprocessors> auto& value, auto visit)
{
    FIELD(count), FIELD(major), FIELD(minor), FIELD(warpSize), FIELD(threads), FIELD(threadsPerBlock), FIELD(registers);
    FIELD(registersPerBlock), FIELD(sharedBytes), FIELD(sharedBytesPerBlock), FIELD(sharedBytesPerBlockOptIn);
    FIELD(reservedSharedBytesPerBlock);
}
void fields(Is<Graph> auto& value, auto visit)
{
    FIELD(backend), FIELD(name), FIELD(nodes), FIELD(edges), FIELD(flags), FIELD(device), FIELD(observedOrder);
    FIELD(sharesMemory);
}
void fields(Is<EditKey> auto& value, auto visit)
{
    FIELD(node), FIELD(attribute);
}
void fields(Is<UpdateResult> auto& value, auto visit)
{
    FIELD(code), FIELD(errorNode);
}
void fields(Is<Outcome> auto& value, auto visit)
{
    FIELD(result), FIELD(resultNote), FIELD(route), FIELD(routeNote), FIELD(check), FIELD(checkNote), FIELD(predicted);
    FIELD(streamPriority), FIELD(ruledOut);
}
void fields(Is<RuledOut> auto& value, auto visit)
{
    FIELD(node), FIELD(size), FIELD(objection);
}
void fields(Is<AttributeCalibration> auto& value, auto visit)
{
    FIELD(updateResult), FIELD(byUpdate), FIELD(afresh), FIELD(note);
}
void fields(Is<Calibration> auto& value, auto visit)
{
    FIELD(attributes), FIELD(failure);
}
void fields(Is<Schedule> auto& value, auto visit)
{
    FIELD(seed), FIELD(blockLength);
}
void fields(Is<ProgramStarted> auto& value, auto visit)
{
    FIELD(name), FIELD(share);
}
void fields(Is<JobShare> auto& value, auto visit)
{
    FIELD(rank), FIELD(ranks);
}
void fields(Is<PackedGraph> auto& value, auto visit)
{
    FIELD(frame), FIELD(distinct), FIELD(uses), FIELD(edges);
}
void fields(Is<GraphChanged> auto& value, auto visit)
{
    FIELD(graph), FIELD(content);
}
void fields(Is<MemoryShared> auto& value, auto visit)
{
    FIELD(graph);
}
void fields(Is<RecipeMatched> auto& value, auto visit)
{
    FIELD(graph), FIELD(rule), FIELD(edits), FIELD(problem);
}
void fields(Is<TracedWork> auto& value, auto visit)
{
    FIELD(kind), FIELD(name), FIELD(start), FIELD(nanoseconds), FIELD(stream), FIELD(node);
}
void fields(Is<WorkTraced> auto& value, auto visit)
{
    FIELD(graph), FIELD(launch), FIELD(trial), FIELD(names), FIELD(work);
}
void fields(Is<ProgramEnded> auto& value, auto visit)
{
    FIELD(exitCode), FIELD(signal), FIELD(stopped), FIELD(at), FIELD(lost), FIELD(partlySeen);
}
void fields(Is<GraphAdded> auto& value, auto visit)
{
    FIELD(graph), FIELD(content), FIELD(origin), FIELD(at), FIELD(nanoseconds);
}
void fields(Is<Origin> auto& value, auto visit)
{
    FIELD(process), FIELD(rank);
}
void fields(Is<GraphDestroyed> auto& value, auto visit)
{
    FIELD(graph), FIELD(at);
}
void fields(Is<Updates> auto& value, auto visit)
{
    FIELD(graph), FIELD(updates);
}
void fields(Is<UpdateFailed> auto& value, auto visit)
{
    FIELD(graph), FIELD(update), FIELD(lastGood), FIELD(refused);
}
void fields(Is<NodeTimes> auto& value, auto visit)
{
    FIELD(graph), FIELD(launch), FIELD(spans), FIELD(trial);
}
void fields(Is<Noted> auto& value, auto visit)
{
    FIELD(text);
}
void fields(Is<GraphLocked> auto& value, auto visit)
{
    FIELD(graph), FIELD(reason);
}
void fields(Is<Launches> auto& value, auto visit)
{
    FIELD(graph), FIELD(total), FIELD(samples), FIELD(at);
}
void fields(Is<TrialStarted> auto& value, auto visit)
{
    FIELD(graph), FIELD(trial), FIELD(edits), FIELD(outcome), FIELD(schedule), FIELD(launch), FIELD(searching);
    FIELD(nanoseconds);
}
void fields(Is<TrialEnded> auto& value, auto visit)
{
    FIELD(graph), FIELD(trial), FIELD(launch), FIELD(reason), FIELD(nanoseconds);
}
void fields(Is<ApplyCommand> auto& value, auto visit)
{
    FIELD(graph), FIELD(trial), FIELD(edits), FIELD(seed), FIELD(calibration), FIELD(riskConfirmed);
    FIELD(launches), FIELD(traced), FIELD(searching);
}
void fields(Is<TraceCommand> auto& value, auto visit)
{
    FIELD(graph), FIELD(launches);
}
void fields(Is<RecipeEdit> auto& value, auto visit)
{
    FIELD(kernel), FIELD(nodes), FIELD(attribute), FIELD(value);
}
void fields(Is<RecipeRule> auto& value, auto visit)
{
    FIELD(backend), FIELD(shape), FIELD(sizes), FIELD(device), FIELD(driver), FIELD(streamPriority), FIELD(edits);
}
void fields(Is<Recipe> auto& value, auto visit)
{
    FIELD(rules);
}
void fields(Is<AgentSettings> auto& value, auto visit)
{
    FIELD(takesEdits), FIELD(timed), FIELD(tracedLaunches), FIELD(startedAt), FIELD(recipe), FIELD(riskConfirmed);
}
void fields(Is<RevertCommand> auto& value, auto visit)
{
    FIELD(graph);
}

void fields(Is<PeerCopy> auto& value, auto visit)
{
    FIELD(from), FIELD(to), FIELD(bytes);
}
void fields(Is<PcieLink> auto& value, auto visit)
{
    FIELD(width), FIELD(maxWidth), FIELD(gigabytesPerSecond);
}
void fields(Is<Place> auto& value, auto visit)
{
    FIELD(address), FIELD(bridge), FIELD(numa), FIELD(pcie);
}
void fields(Is<NumaNode> auto& value, auto visit)
{
    FIELD(index), FIELD(package), FIELD(cpus), FIELD(memoryBytes);
}
void fields(Is<Bridge> auto& value, auto visit)
{
    FIELD(place), FIELD(isHostBridge), FIELD(inferred), FIELD(acsRedirects);
}
void fields(Is<Gpu> auto& value, auto visit)
{
    FIELD(name), FIELD(vendor), FIELD(place), FIELD(index), FIELD(hidden), FIELD(switchLinks), FIELD(iommuMode),
        FIELD(host);
}
void fields(Is<Nic> auto& value, auto visit)
{
    FIELD(name), FIELD(place), FIELD(gigabitsPerSecond), FIELD(distances);
}
void fields(Is<GpuPair> auto& value, auto visit)
{
    FIELD(from), FIELD(to);
}
void fields(Is<Connection> auto& value, auto visit)
{
    FIELD(kind), FIELD(distance), FIELD(metrics);
}
void fields(Is<OpenClDevice> auto& value, auto visit)
{
    FIELD(name), FIELD(host);
}
void fields(Is<Topology> auto& value, auto visit)
{
    FIELD(sources), FIELD(numaNodes), FIELD(bridges), FIELD(gpus), FIELD(nics), FIELD(openClDevices),
        FIELD(connections), FIELD(notes);
}
void fields(Is<MachineProbed> auto& value, auto visit)
{
    FIELD(topology);
}
void fields(Is<Split> auto& value, auto visit)
{
    FIELD(mode), FIELD(counts), FIELD(domain);
}
void fields(Is<SplittableDevice> auto& value, auto visit)
{
    FIELD(backend), FIELD(ordinal), FIELD(name), FIELD(computeUnits), FIELD(modes), FIELD(domains), FIELD(groupSizes);
}
void fields(Is<SubDeviceChoice> auto& value, auto visit)
{
    FIELD(ordinal), FIELD(split), FIELD(part);
}
void fields(Is<ProbeResult> auto& value, auto visit)
{
    FIELD(failure), FIELD(calibration), FIELD(topology), FIELD(devices), FIELD(parts);
}

#undef FIELD

} // namespace graphtune::schema
