// Made-up runs, as the records that an agent would send.
#pragma once

#include "core/formats/capture_file.h"
#include "tests/explain/cases.h"

namespace graphtune::test {

inline Moment atSecond(double seconds)
{
    return static_cast<Moment>(std::llround(seconds * 1e9));
}

/// Not any real GPU.
inline Device madeUpDevice()
{
    Device device;
    device.name = "Synthetic GPU";
    device.greatestPriority = -5;
    device.maxWindowBytes = 1 << 27;
    device.carveout = device.clusters = device.cooperative = device.updatesInPlace = true;
    device.multiprocessors = Multiprocessors{100, 9, 0, 32, 2048, 1024, 65536, 65536, 233472, 49152, 232448, 1024};
    device.setAsideBytes = 1 << 20;
    return device;
}

class MadeUpRun {
public:
    MadeUpRun() { capture.add(ProgramStarted{"synthetic"}); }

    GraphId instantiate(Graph graph, double seconds, std::uint64_t nanoseconds = 1'000'000, Origin origin = {})
    {
        const auto id = static_cast<GraphId>(capture.graphs().size());
        graph.name = fmt::format("Graph {}", id + 1);
        capture.add(GraphAdded{id, std::make_shared<Graph>(std::move(graph)), origin, atSecond(seconds), nanoseconds});
        return id;
    }

    /// Counted 20 times a second, with one timed launch of half a millisecond in each count.
    void launch(GraphId id, double from, double to, std::uint64_t perCount = 50)
    {
        for (auto at = atSecond(from) + atSecond(0.05); at <= atSecond(to); at += atSecond(0.05)) {
            const auto total = capture.graphs()[id].launches + perCount;
            capture.add(Launches{id, total, {{total - 1, 500'000}}, at});
        }
    }

    ProgramUpdate update(GraphId id, double seconds, UpdateResult result = {}, std::uint64_t nanoseconds = 20'000)
    {
        const ProgramUpdate update{atSecond(seconds), capture.graphs()[id].launches, nanoseconds, result};
        capture.add(Updates{id, {update}});
        return update;
    }

    void failUpdate(GraphId id, double seconds, Graph refused, UpdateResult result)
    {
        capture.add(UpdateFailed{id, update(id, seconds, result), capture.graphs()[id].graph,
                                 std::make_shared<Graph>(std::move(refused))});
    }

    /// One launch in which each node starts `gap` after those that it depends on.
    void timeNodes(GraphId id, const std::vector<std::uint64_t>& microseconds, std::uint64_t gap = 0)
    {
        const auto& graph = *capture.graphs()[id].graph;
        const Adjacency links(graph.nodes.size(), graph.edges);
        std::vector<NodeSpan> spans(graph.nodes.size());
        for (const NodeId node : links.order()) {
            spans[node] = {node, 0, 1000 * microseconds.at(node)};
            for (const NodeId source : links.before[node])
                spans[node].start =
                    std::max(spans[node].start, spans[source].start + spans[source].nanoseconds + 1000 * gap);
        }
        capture.add(NodeTimes{id, 0, spans});
    }

    void end(double seconds, int exitCode = 0) { capture.add(ProgramEnded{exitCode, 0, false, atSecond(seconds)}); }

    std::string save(const std::filesystem::path& path) const
    {
        Progress progress;
        saveCapture(capture.records(), path, progress);
        return path;
    }

    Capture capture;
};

/// One graph on the made-up device, launched from start to end.
inline MadeUpRun steadyRun(Graph graph)
{
    graph.device = graph.device.value_or(madeUpDevice());
    MadeUpRun run;
    run.launch(run.instantiate(std::move(graph), 0.5), 0.5, 3);
    run.end(3.2);
    return run;
}

} // namespace graphtune::test
