#include "core/base/text.h"
#include "core/explain/diff/graph_diff.h"
#include "core/explain/doctor/examination.h"
#include "core/model/labels.h"
#include "core/model/rules/edit_rules.h"
#include "core/model/rules/occupancy.h"
#include "core/stats/comparison.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace graphtune::explain {
namespace {

/// Blocks or work-groups; infinite where the source does not say.
double groupsOf(const Node& node)
{
    const auto& grid = node.kernel.grid;
    const auto size = node.attributes.find(Attribute::WorkGroupSize);
    if (node.kind != NodeKind::Kernel || grid.empty() || (size != node.attributes.end() && size->second.empty()))
        return INFINITY;
    double groups = 1;
    for (std::size_t axis = 0; axis < grid.size(); ++axis) {
        const auto each = size != node.attributes.end() && axis < size->second.size() ? size->second[axis] : 1;
        groups *= std::ceil(static_cast<double>(grid[axis]) / static_cast<double>(std::max<std::int64_t>(each, 1)));
    }
    return groups;
}

/// A PyTorch trace gives only the sum.
std::int64_t sharedBytesOf(const Node& node)
{
    return node.kernel.summedSharedBytes.value_or(node.kernel.staticSharedBytes.value_or(0) +
                                                  node.kernel.dynamicSharedBytes.value_or(0));
}

/// A measured share of the critical path this large makes a warning.
Severity severityByShare(const Examination& examination, std::span<const NodeId> nodes, double share)
{
    // A shorter graph takes less time than launching it does.
    constexpr double leastNanoseconds = 5000;
    const bool matters = examination.timed && examination.paths.span >= leastNanoseconds;
    return matters && examination.shareOfPath(nodes) >= share ? Severity::Warning : Severity::Note;
}

bool isWorthMentioning(const Examination& examination, std::span<const NodeId> nodes)
{
    return examination.shareOfPath(nodes) >= (examination.timed ? 0.05 : 0.25);
}

void checkSmallKernels(Examination& examination)
{
    const auto& graph = examination.graph;
    const auto units = !graph.device                   ? 0
                       : graph.device->multiprocessors ? graph.device->multiprocessors->count
                                                       : graph.device->computeUnits.value_or(0);
    // Whatever the GPU, it has more than one multiprocessor.
    const auto most = static_cast<double>(units > 0 ? units : 2) / 2;
    const auto nodes = examination.onPath([&](const Node& node) { return groupsOf(node) <= most; });
    if (!isWorthMentioning(examination, nodes))
        return;
    const auto& words = traitsOf(graph.backend).words;
    examination.findings.push_back(
        {"small-kernel", severityByShare(examination, nodes, 0.5),
         fmt::format("{} too small to fill the device", counted(nodes.size(), "kernel is", "kernels are")),
         fmt::format("{}: {}. {}",
                     units > 0 ? fmt::format("At most {}, for {} {}",
                                             counted(static_cast<std::uint64_t>(most), words.block), units, words.units)
                               : "A single block, which uses one multiprocessor of any GPU",
                     mentionAll(graph, nodes), examination.describeShare(nodes)),
         "Split the work into more blocks, batch more of it into each launch, or run something independent beside it.",
         nodes});
}

void checkSharedMemory(Examination& examination)
{
    const auto& graph = examination.graph;
    if (!graph.device || !graph.device->multiprocessors)
        return;
    std::vector<NodeId> limited;
    std::vector<NodeId> byCarveout;
    for (NodeId id = 0; id < graph.nodes.size(); ++id) {
        const auto now = occupancyOf(graph, {}, id);
        // A grid that is resident all at once gains nothing from room for more blocks.
        if (!now || now->limit != OccupancyLimit::SharedMemory || now->share >= 0.5 ||
            groupsOf(graph.nodes[id]) <=
                static_cast<double>(now->blocksPerMultiprocessor * graph.device->multiprocessors->count))
            continue;
        const auto most = occupancyOf(graph, {{{id, Attribute::Carveout}, {100}}}, id);
        (most && most->share > now->share ? byCarveout : limited).push_back(id);
    }
    for (const auto* nodes : {&byCarveout, &limited}) {
        if (nodes->empty())
            continue;
        const NodeId first = nodes->front();

        const bool curable = nodes == &byCarveout;
        examination.findings.push_back(
            {curable ? "carveout-limit" : "shared-memory-limit", curable ? Severity::Warning : Severity::Note,
             fmt::format("{} limits the occupancy of {}", curable ? "The carveout" : "Shared memory",
                         counted(nodes->size(), "kernel")),
             fmt::format("A block of {} takes {} of shared memory. Its theoretical occupancy is {}.",
                         mention(graph, first), formatBytes(sharedBytesOf(graph.nodes[first])),
                         formatOccupancy(*occupancyOf(graph, {}, first))),
             curable ? "Raise the carveout, and measure: more blocks fit, and the L1 cache shrinks."
                     : "Use smaller tiles or fewer pipeline stages. Matrix kernels often make this trade on purpose.",
             *nodes, curable ? std::optional(Cure{Attribute::Carveout, Value{100}}) : std::nullopt});
    }
}

void checkWindows(Examination& examination)
{
    const auto& graph = examination.graph;
    if (!actsOn(graph.backend, Attribute::AccessWindow))
        return;
    const auto setAside = graph.device ? graph.device->setAsideBytes.value_or(-1) : -1;
    std::vector<NodeId> nodes;
    double largest = 0;
    for (NodeId id = 0; id < graph.nodes.size(); ++id) {
        const auto value = effectiveValue(graph, {}, {id, Attribute::AccessWindow}).value_or(Value());
        if (value.size() != AccessWindow().value().size())
            continue;
        // The hit ratio is how a large window is made to fit. It is known only to the nearest percent.
        const auto window = AccessWindow::from(value);
        const double percent = static_cast<double>(window.bytes) / 100;
        if (percent * (static_cast<double>(window.hitPercent) - 0.5) >
            static_cast<double>(std::max<std::int64_t>(setAside, 0))) {
            nodes.push_back(id);
            largest = std::max(largest, percent * static_cast<double>(window.hitPercent));
        }
    }
    if (nodes.empty())
        return;
    const auto asked = fmt::format("Size times hit ratio comes to as much as {}, on {}.",
                                   formatBytes(static_cast<std::uint64_t>(largest)), mentionAll(graph, nodes));
    if (setAside < 0) {
        examination.findings.push_back({"window-unchecked", Severity::Note, "An access window needs an L2 set-aside",
                                        asked + " The file does not give the set-aside.",
                                        "Check that cudaLimitPersistingL2CacheSize is at least that large.", nodes});
        return;
    }
    examination.findings.push_back(
        {"window-exceeds-set-aside", Severity::Warning, "An access window is larger than the L2 set-aside",
         fmt::format("{} The set-aside was {} at instantiation, so {}.", asked, formatBytes(setAside),
                     setAside == 0 ? "nothing persists" : "persisting lines evict each other"),
         "Raise cudaLimitPersistingL2CacheSize, or lower the hit ratio until the window fits. To see whether the "
         "window "
         "helps at all, try without it.",
         nodes, Cure{Attribute::AccessWindow, Value()}});
}

void checkHostNodes(Examination& examination)
{
    const auto nodes = examination.onPath([](const Node& node) { return node.kind == NodeKind::Host; });
    if (nodes.empty())
        return;
    const auto& path = examination.paths.criticalPath;
    const bool holdsUpKernels = std::any_of(std::ranges::find(path, nodes[0]), path.end(), [&](NodeId node) {
        return examination.graph.nodes[node].kind == NodeKind::Kernel;
    });
    // Profilers do not time host nodes.
    const bool shareKnown = examination.shareOfPath(nodes) > 0;
    examination.findings.push_back(
        {"host-on-critical-path", holdsUpKernels ? Severity::Warning : Severity::Note,
         fmt::format("{} on the critical path", counted(nodes.size(), "host function is", "host functions are")),
         fmt::format("{} for a CPU thread at {}.{}", holdsUpKernels ? "Later kernels wait" : "The launch waits",
                     mentionAll(examination.graph, nodes), shareKnown ? " " + examination.describeShare(nodes) : ""),
         "Move the function to a branch that nothing waits for, do its work in a kernel, or call it outside the graph.",
         nodes});
}

void checkCopies(Examination& examination)
{
    const auto nodes = examination.onPath([](const Node& node) { return node.kind == NodeKind::Memcpy; });
    if (nodes.empty() || (examination.timed && !isWorthMentioning(examination, nodes)))
        return;
    const auto detail = nodeDetail(examination.graph.nodes[nodes[0]]);
    examination.findings.push_back(
        {"copy-on-critical-path", severityByShare(examination, nodes, 0.25),
         fmt::format("{} on the critical path", counted(nodes.size(), "copy is", "copies are")),
         fmt::format("The path goes through {}{}. {}", mentionAll(examination.graph, nodes),
                     detail.empty() ? "" : fmt::format("; node {} is {}", nodes[0], detail),
                     examination.describeShare(nodes)),
         "Have kernels read and write the buffers in place, or copy on a branch beside independent work.", nodes});
}

void checkTinyKernels(Examination& examination)
{
    constexpr std::size_t shortestRun = 8;
    constexpr double tinyNanoseconds = 5000;
    const auto& graph = examination.graph;
    std::vector<NodeId> nodes;
    std::size_t runs = 0;
    std::size_t longest = 0;
    std::size_t length = 0;
    const auto endRun = [&] {
        nodes.resize(nodes.size() - (length < shortestRun ? length : 0));
        runs += length < shortestRun ? 0 : 1;
        longest = std::max(longest, std::exchange(length, 0));
    };
    for (const NodeId id : examination.paths.criticalPath) {
        const auto& node = graph.nodes[id];
        const double weight = examination.weights[id];
        if (node.kind == NodeKind::Kernel &&
            (examination.timed ? weight > 0 && weight < tinyNanoseconds : groupsOf(node) == 1)) {
            nodes.push_back(id);
            ++length;
        } else if (weight > 0 || node.kind == NodeKind::Kernel) {
            endRun();
        }
    }
    endRun();
    if (nodes.empty() || (examination.timed && !isWorthMentioning(examination, nodes)))
        return;
    examination.findings.push_back({"tiny-kernels", severityByShare(examination, nodes, 0.5),
                                    fmt::format("{} of tiny kernels", counted(runs, "run")),
                                    fmt::format("Up to {} kernels in a row {}. The first run starts at {}. {}", longest,
                                                examination.timed ? "take under 5 µs each" : "have a single block each",
                                                mention(graph, nodes[0]), examination.describeShare(nodes)),
                                    "Fuse neighbours, by hand or with a compiler such as torch.compile. Even in a "
                                    "graph, each kernel has a fixed cost.",
                                    nodes});
}

void checkHipAttributes(Examination& examination)
{
    const auto& graph = examination.graph;
    const auto reason = ignoredReason(graph.backend, Attribute::Priority);
    std::vector<NodeId> nodes;
    std::set<std::string_view> keys;
    for (NodeId id = 0; id < graph.nodes.size() && !reason.empty(); ++id) {
        for (const auto& [attribute, value] : graph.nodes[id].attributes) {
            if (value.empty() || value == Value{0})
                continue;
            keys.insert(describe(attribute).key);
            if (nodes.empty() || nodes.back() != id)
                nodes.push_back(id);
        }
    }
    if (!nodes.empty())
        examination.findings.push_back(
            {"hip-ignores-attributes", Severity::Warning, "HIP ignores these attributes",
             fmt::format("Set on {}: {}. {} {}", mentionAll(graph, nodes), fmt::join(keys, ", "), reason,
                         unavailableReason(graph, Attribute::Priority)),
             "Do not rely on them. For priority, launch the graph into a stream of that priority.", nodes});
}

void checkGaps(Examination& examination)
{
    std::vector<double> lengths;
    std::vector<double> idleShares;
    for (auto launch : examination.captured.nodeTimes) {
        std::ranges::sort(launch.spans, {}, &NodeSpan::start);
        std::uint64_t end = launch.spans.empty() ? 0 : launch.spans[0].start;
        std::uint64_t idle = 0;
        for (const auto& span : launch.spans) {
            idle += span.start - std::min(span.start, end);
            end = std::max(end, span.start + span.nanoseconds);
        }
        if (end > 0) {
            lengths.push_back(static_cast<double>(end));
            idleShares.push_back(static_cast<double>(idle) / static_cast<double>(end));
        }
    }
    constexpr double leastIdle = 0.1;
    if (lengths.empty() || quantile(idleShares, 0.5) < leastIdle)
        return;
    const auto untraced = examination.graph.observedOrder ? std::nullopt : examination.captured.medianTime();
    examination.findings.push_back(
        {"idle-while-traced", Severity::Note,
         fmt::format("{:.0f}% of a traced launch is idle, which may be the profiler's doing",
                     100 * quantile(idleShares, 0.5)),
         fmt::format(
             "That is the median share, over {}, in which no timed node runs. Tracing each node widens those gaps. "
             "A traced launch takes {}{}.",
             counted(lengths.size(), "launch", "launches"), formatDuration(quantile(lengths, 0.5)),
             untraced ? fmt::format(", and the median launch {}", formatDuration(*untraced)) : ""),
         "Before chasing the gaps, compare with whole launches under `graphtune capture`, which adds two events to a "
         "launch and nothing between its nodes."});
}

} // namespace

void checkWork(Examination& examination)
{
    for (const auto check : {checkHipAttributes, checkWindows, checkHostNodes, checkCopies, checkSmallKernels,
                             checkSharedMemory, checkTinyKernels, checkGaps})
        check(examination);
}

} // namespace graphtune::explain
