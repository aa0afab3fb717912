#include "core/formats/traces/trace.h"

#include "core/base/text.h"
#include "core/model/labels.h"
#include "core/model/listed_fields.h"

#include <algorithm>
#include <utility>

namespace graphtune {
namespace {

/// In the order in which they started.
using LaunchEvents = std::span<const TraceEvent>;

std::int64_t endOf(const TraceEvent& event)
{
    return event.start + event.nanoseconds;
}

/// Whether nothing ran at the same time, but for the rounding of older traces.
bool isSerial(LaunchEvents launch)
{
    constexpr std::int64_t rounding = 1000;
    return std::ranges::adjacent_find(launch, [](const TraceEvent& one, const TraceEvent& next) {
               return one.stream != next.stream || endOf(one) > next.start + rounding;
           }) == launch.end();
}

Node nodeOf(const Trace& trace, const TraceEvent& event)
{
    const auto& activity = trace.activities[event.activity];
    const auto known = [](std::int64_t number) { return number < 0 ? std::nullopt : std::optional(number); };
    const auto extents = [](const auto& all) {
        return std::ranges::min(all) > 0 ? Value(all.begin(), all.end()) : Value();
    };
    Node node;
    node.kind = activity.kind;
    const auto bytes =
        activity.bytes < 0 ? std::nullopt : std::optional(ByteCount{static_cast<std::uint64_t>(activity.bytes)});
    if (node.kind == NodeKind::Kernel)
        node.name = trace.names[activity.name];
    else if (node.kind == NodeKind::Memcpy)
        node.facts.emplace<CopyFacts>(copyGoing(trace.names[activity.name])).bytes = bytes;
    else
        node.facts = FillFacts{bytes};
    node.kernel.grid = extents(activity.grid);
    node.kernel.block = extents(activity.block);
    node.kernel.registers = known(activity.registers);
    node.kernel.staticSharedBytes = known(activity.staticShared);
    node.kernel.dynamicSharedBytes = known(activity.dynamicShared);
    node.kernel.summedSharedBytes = known(activity.allShared);
    if (event.sourceNode != 0)
        node.source = {static_cast<std::uint32_t>(event.sourceNode >> 32),
                       static_cast<std::uint32_t>(event.sourceNode)};
    return node;
}

/// Joins each node to the one before it on its stream, and to the last that had ended when it began. A node that is
/// then left without a successor is joined to the first that began after its end.
void addObservedEdges(LaunchEvents launch, std::span<const NodeSpan> spans, NodeId firstNew, Graph& graph)
{
    std::map<std::uint32_t, std::size_t> lastOnStream;
    std::multimap<std::int64_t, std::size_t> running;
    std::optional<std::size_t> lastEnded;
    std::vector<bool> isFollowed(launch.size());
    const auto join = [&](std::size_t from, std::size_t to) {
        isFollowed[from] = true;
        // Nodes are numbered as they are first seen, so this leaves out the way back in a loop.
        if (spans[from].node < spans[to].node && spans[to].node >= firstNew)
            graph.edges.push_back({spans[from].node, spans[to].node});
    };
    for (std::size_t at = 0; at < launch.size(); ++at) {
        for (; !running.empty() && running.begin()->first <= launch[at].start; running.erase(running.begin()))
            lastEnded = running.begin()->second;
        const auto [previous, isFirst] = lastOnStream.try_emplace(launch[at].stream, at);
        if (lastEnded && launch[*lastEnded].stream != launch[at].stream &&
            (isFirst || endOf(launch[*lastEnded]) > endOf(launch[previous->second])))
            join(*lastEnded, at);
        if (!isFirst)
            join(std::exchange(previous->second, at), at);
        running.emplace(endOf(launch[at]), at);
    }
    for (std::size_t at = 0; at < launch.size(); ++at) {
        const auto next = std::ranges::lower_bound(launch.subspan(at + 1), endOf(launch[at]), {}, &TraceEvent::start);
        if (!isFollowed[at] && next != launch.end())
            join(at, next - launch.begin());
    }
}

class LaunchGrouper {
public:
    explicit LaunchGrouper(const Trace& trace) : m_trace(trace) {}

    void add(LaunchEvents launch, bool hasNodes)
    {
        auto& found = m_graphs[graphFor(launch)];
        const auto first = launch[0].start;
        found.samples.push_back(
            {found.samples.size(), static_cast<std::uint64_t>(endOf(std::ranges::max(launch, {}, endOf)) - first)});
        if (!hasNodes)
            return;
        auto& graph = *found.graph;
        const auto known = static_cast<NodeId>(graph.nodes.size());
        auto& spans = found.times.emplace_back(0, found.samples.back().launch).spans;
        spans.reserve(launch.size());
        std::unordered_map<std::uint32_t, std::uint32_t> seen;
        for (const auto& event : launch) {
            // An update can give a node another kernel. Without ids, like events pair in their order.
            const auto key = event.node ? NodeKey(true, *event.node, m_trace.activities[event.activity].name)
                                        : NodeKey(false, event.activity, seen[event.activity]++);
            const auto [node, isNew] = found.nodes.try_emplace(key, graph.nodes.size());
            if (isNew)
                graph.nodes.push_back(nodeOf(m_trace, event));
            spans.push_back({node->second, static_cast<std::uint64_t>(event.start - first),
                             static_cast<std::uint64_t>(event.nanoseconds), event.stream});
        }
        if (graph.nodes.size() > known)
            addObservedEdges(launch, spans, known, graph);
    }

    Capture finish()
    {
        Capture capture;
        for (GraphId id = 0; id < m_graphs.size(); ++id) {
            auto& found = m_graphs[id];
            auto& edges = found.graph->edges;
            std::ranges::sort(edges);
            edges.erase(std::ranges::unique(edges).begin(), edges.end());
            requireWellFormed(*found.graph);
            capture.add(GraphAdded{id, found.graph, found.origin});
            capture.add(Launches{id, found.samples.size(), std::move(found.samples)});
            for (auto& times : found.times) {
                times.graph = id;
                capture.add(std::move(times));
            }
        }
        return capture;
    }

private:
    using NodeKey = std::tuple<bool, std::uint32_t, std::uint32_t>;
    /// The process and device, and then the exec or, where that is not known, what ran, in no order.
    using GraphKey = std::tuple<std::int64_t, std::int64_t, std::uint64_t, std::vector<std::uint32_t>>;

    struct Found {
        LaunchEvents firstLaunch;
        std::shared_ptr<Graph> graph = std::make_shared<Graph>();
        Origin origin = {};
        std::map<NodeKey, NodeId> nodes = {};
        std::vector<Sample> samples = {};
        std::vector<NodeTimes> times = {};
    };

    std::size_t graphFor(LaunchEvents launch)
    {
        const auto exec = std::ranges::max(launch, {}, &TraceEvent::exec).exec;
        std::vector<std::uint32_t> activities;
        if (exec == 0)
            std::ranges::transform(launch, std::back_inserter(activities), &TraceEvent::activity);
        std::ranges::sort(activities);
        const auto device = std::ranges::min(launch, {}, &TraceEvent::device).device;
        auto& candidates = m_byKey[{launch[0].call.first, device, exec, std::move(activities)}];
        // Branches can start in any order, but a chain cannot.
        for (const auto candidate : candidates)
            if (const auto other = m_graphs[candidate].firstLaunch;
                exec != 0 || std::ranges::equal(launch, other, {}, &TraceEvent::activity, &TraceEvent::activity) ||
                !isSerial(launch) || !isSerial(other))
                return candidate;

        candidates.push_back(m_graphs.size());
        auto& found = m_graphs.emplace_back(launch);
        found.origin = {m_processes.try_emplace(launch[0].call.first, m_processes.size()).first->second, m_trace.rank};
        found.graph->backend = m_trace.backend;
        found.graph->name = fmt::format("Graph {}", m_graphs.size());
        found.graph->observedOrder = true;
        if (const auto known = m_trace.devices.find(device); known != m_trace.devices.end()) {
            found.graph->device = known->second;
            if (known->second.name.empty())
                found.graph->device->name = "unknown";
        }
        return candidates.back();
    }

    const Trace& m_trace;
    std::vector<Found> m_graphs;
    std::map<GraphKey, std::vector<std::size_t>> m_byKey;
    std::map<std::int64_t, std::uint32_t> m_processes;
};

/// Earliest first. It sorts the events.
std::vector<LaunchEvents> launchesOf(std::vector<TraceEvent>& events)
{
    std::ranges::stable_sort(events, {}, [](const TraceEvent& event) { return std::pair(event.call, event.start); });
    std::vector<LaunchEvents> launches;
    for (auto first = events.begin(); first != events.end(); first += std::ssize(launches.back()))
        launches.emplace_back(first, std::ranges::upper_bound(first, events.end(), first->call, {}, &TraceEvent::call));
    std::ranges::stable_sort(launches, {}, [](LaunchEvents launch) { return launch[0].start; });
    return launches;
}

} // namespace

std::uint32_t Trace::addName(std::string_view name)
{
    if (const auto known = m_nameNumbers.find(name); known != m_nameNumbers.end())
        return known->second;
    names.emplace_back(name);
    return m_nameNumbers[names.back()] = names.size() - 1;
}

std::uint32_t Trace::addActivity(const Activity& activity)
{
    const auto [entry, isNew] = m_activityNumbers.try_emplace(activity, activities.size());
    if (isNew)
        activities.push_back(activity);
    return entry->second;
}

Device tracedCudaDevice(std::string name, Multiprocessors limits)
{
    // From compute capability 8.0 on, the driver keeps 1 KiB of each block's shared memory.
    limits.reservedSharedBytesPerBlock = limits.major >= 8 ? 1024 : 0;
    Device device;
    device.name = std::move(name);
    device.driver = "unknown";
    device.cooperative = limits.major >= 6;
    device.carveout = limits.major >= 7;
    device.clusters = limits.major >= 9;
    device.multiprocessors = limits;
    return device;
}

Capture captureOf(Trace trace, Progress& progress)
{
    auto& calls = trace.graphLaunches;
    std::ranges::sort(calls);
    calls.erase(std::ranges::unique(calls).begin(), calls.end());
    const auto eventCount = trace.events.size();
    std::erase_if(trace.events, [&](const TraceEvent& event) {
        return event.exec == 0 && !std::ranges::binary_search(calls, event.call);
    });
    if (trace.events.empty() && trace.wholeLaunches.empty())
        throw calls.empty()
            ? Error("It is a trace with {}, and no graph was launched in it.", counted(eventCount, "GPU event"))
            : Error("It is a trace of {}, with none of the GPU's work for them. Profile again with GPU "
                    "activities on.",
                    counted(calls.size(), "graph launch", "graph launches"));

    LaunchGrouper grouper(trace);
    auto silent = calls.size();
    bool lacksIds = false;
    for (const auto launch : launchesOf(trace.events)) {
        progress.report(1);
        grouper.add(launch, true);
        silent -= std::ranges::binary_search(calls, launch[0].call) ? 1 : 0;
        lacksIds |= launch[0].exec == 0;
    }
    std::ranges::stable_sort(trace.wholeLaunches, {}, &TraceEvent::start);
    for (const auto& launch : trace.wholeLaunches)
        grouper.add({&launch, 1}, false);

    auto capture = grouper.finish();
    if (lacksIds)
        capture.add(Noted{Cause::NoGraphIds});
    if (silent > 0)
        capture.add(Noted{Reason(Cause::SilentLaunches, counted(silent, "graph launch", "graph launches"))});
    if (!trace.wholeLaunches.empty())
        capture.add(Noted{Cause::WholeLaunchesOnly});
    return capture;
}

} // namespace graphtune
