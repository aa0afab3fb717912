// What edits of a program's graph cost or gain. Each edit changes a clone, and returns in how many places.

#include "tests/gpu/questions/questions.h"
#include "tests/gpu/questions/replayer.h"

#include <algorithm>

namespace graphtune::questions {
namespace {

constexpr std::size_t samplePlaces = 100, smallTransferBytes = 64 << 10, mebibyte = 1 << 20;

std::string census(const Shape& shape)
{
    std::map<std::string, int> kinds{{"kernel", 0}, {"fill", 0}, {"copy", 0}, {"empty", 0}};
    for (const auto node : shape.nodes)
        ++kinds[nodeKind(node)];
    std::string text = fmt::format("{} nodes", shape.nodes.size());
    for (const auto& [kind, count] : kinds)
        text += fmt::format(", {} {}", count, kind);
    const auto isProgrammatic = [](const Edge& edge) {
        return edge.data.type == CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC;
    };
    return fmt::format("{}; {} edges, {} programmatic", text, shape.edges.size(),
                       std::ranges::count_if(shape.edges, isProgrammatic));
}

/// Plain edges from all over the graph, no two of them in a row.
std::vector<Edge> sampleEdges(const Shape& shape)
{
    std::vector<Edge> plain, sample;
    std::ranges::copy_if(shape.edges, std::back_inserter(plain), &Edge::isPlain);
    for (std::size_t index = 0; index < plain.size(); index += std::max<std::size_t>(3, plain.size() / samplePlaces))
        sample.push_back(plain[index]);
    return sample;
}

std::size_t insertEmptyKernels(const Shape& shape)
{
    const Kernel nothing("nothing");
    const auto sample = sampleEdges(shape);
    for (const auto& edge : sample) {
        const auto empty = nothing.addTo(shape.graph, 1, 0U);
        shape.disconnect(edge);
        shape.connect(shape.nodes[edge.from], empty);
        shape.connect(empty, shape.nodes[edge.to]);
    }
    return sample.size();
}

std::size_t forkEmptyKernels(const Shape& shape)
{
    const Kernel nothing("nothing");
    std::size_t forks = 0;
    for (const auto& edge : sampleEdges(shape)) {
        const auto onward = std::ranges::find(shape.edges, edge.to, &Edge::from);
        if (onward == shape.edges.end() || !onward->isPlain())
            continue;
        const auto empty = nothing.addTo(shape.graph, 1, 0U);
        shape.connect(shape.nodes[edge.from], empty);
        shape.connect(empty, shape.nodes[onward->to]);
        ++forks;
    }
    return forks;
}

std::size_t runTransfersAsKernels(const Shape& shape)
{
    const Kernel fill("fill"), copy("copy");
    auto nodes = shape.nodes;
    for (auto& node : nodes) {
        const auto transfer = transferOf(node);
        if (!transfer || transfer->to.size() > smallTransferBytes)
            continue;
        const unsigned bytes = transfer->to.size(), blocks = Kernel::blocksFor(bytes);
        node = transfer->from != 0 ? copy.addTo(shape.graph, blocks, transfer->to.begin, transfer->from, bytes)
                                   : fill.addTo(shape.graph, blocks, transfer->to.begin, bytes, transfer->pattern);
    }
    const auto isReplaced = [&](std::size_t node) { return nodes[node] != shape.nodes[node]; };
    for (const auto& edge : shape.edges)
        if (isReplaced(edge.from) || isReplaced(edge.to))
            shape.connect(nodes[edge.from], nodes[edge.to]);
    std::size_t replaced = 0;
    for (std::size_t node = 0; node < nodes.size(); ++node)
        if (isReplaced(node)) {
            CU_MUST(cuGraphDestroyNode, shape.nodes[node]);
            ++replaced;
        }
    return replaced;
}

/// For each node, its largest buffer that no node writes.
std::vector<Range> weightsOf(const Footprints& footprints)
{
    std::set<Range> written;
    for (const auto& accesses : footprints.byNode)
        for (const auto& access : accesses)
            if (access.writes)
                written.insert(access.range);
    std::vector<Range> weights;
    for (const auto& accesses : footprints.byNode) {
        auto& largest = weights.emplace_back();
        for (const auto& access : accesses)
            if (access.range.size() > largest.size() &&
                std::ranges::none_of(written, [&](const Range& range) { return range.overlaps(access.range); }))
                largest = access.range;
    }
    return weights;
}

/// Each prefetch starts when the large kernel before has ended, or with it. Only the graph's end waits for it.
std::size_t prefetchWeights(const Shape& shape, const Footprints& footprints, std::size_t limit, bool startsEarly)
{
    constexpr unsigned blocks = 16;
    const Kernel warm("warm");
    const auto weights = weightsOf(footprints);
    std::size_t prefetches = 0;
    std::optional<std::size_t> previous;
    for (std::size_t node = 0; node < weights.size(); ++node) {
        const auto& range = weights[node];
        if (range.size() < mebibyte)
            continue;
        if (previous && (startsEarly || *previous + 1 < node)) {
            const auto prefetch =
                warm.addTo(shape.graph, blocks, range.begin, std::min(range.end, range.begin + limit));
            if (const auto after = *previous + (startsEarly ? 0 : 1); after > 0)
                shape.connect(shape.nodes[after - 1], prefetch);
            ++prefetches;
        }
        previous = node;
    }
    return prefetches;
}

bool conflict(const std::vector<Access>& first, const std::vector<Access>& second)
{
    for (const auto& one : first)
        for (const auto& other : second)
            if ((one.writes || other.writes) && one.range.overlaps(other.range))
                return true;
    return first.empty() || second.empty();
}

/// Keeps only the programmatic edges and the order of nodes that conflict. Counts the edges whose order is given up.
std::size_t forkIndependentNodes(const Shape& shape, const Footprints& footprints)
{
    const auto count = shape.nodes.size();
    std::vector follows(count, std::vector<char>(count));
    std::size_t freed = 0;
    for (std::size_t node = 0; node < count; ++node) {
        const auto follow = [&](std::size_t earlier) {
            std::ranges::transform(follows[node], follows[earlier], follows[node].begin(), std::bit_or());
            follows[node][earlier] = 1;
        };
        const auto incoming = std::ranges::equal_range(shape.edges, node, {}, &Edge::to);
        for (const auto& edge : incoming)
            edge.isPlain() ? shape.disconnect(edge) : follow(edge.from);
        for (auto earlier = node; earlier-- > 0;)
            if (follows[node][earlier] == 0 && conflict(footprints.byNode[earlier], footprints.byNode[node])) {
                shape.connect(shape.nodes[earlier], shape.nodes[node]);
                follow(earlier);
            }
        freed += std::ranges::count_if(incoming, [&](const Edge& edge) { return follows[node][edge.from] == 0; });
    }
    return freed;
}

} // namespace

void askAboutChain(CUgraph graph, unsigned long long flags, const std::vector<Range>& blocks)
{
    const Shape shape(graph);
    say("The graph", census(shape));
    Footprints footprints(shape, blocks);
    Replayer replayer(graph, flags, footprints.allocations);
    const auto ask = [&](std::string_view question, const std::function<std::size_t(const Shape&)>& edit) {
        say(question, answerOf([&] {
                const auto variant = shape.clone();
                const auto edits = edit(variant);
                return edits > 0 ? replayer.compare(variant.graph, edits) : "the graph has no place for it";
            }));
    };
    say("No edit", replayer.compare(shape.clone().graph, 0));
    ask("One more empty kernel", insertEmptyKernels);
    ask("A fork and join, with an empty kernel beside a node", forkEmptyKernels);
    ask("Fills and copies of up to 64 KiB as kernels", runTransfersAsKernels);

    replayer.findWrites(shape, footprints);
    const auto writes = [](const auto& accesses) { return std::ranges::any_of(accesses, &Access::writes); };
    say("Buffers", fmt::format("{} nodes were seen to write, and {} have no known buffer; sizes are {}",
                               std::ranges::count_if(footprints.byNode, writes),
                               std::ranges::count_if(footprints.byNode, &std::vector<Access>::empty),
                               blocks.empty() ? "guessed from the next pointer" : "the allocator's"));
    for (const std::size_t limit : {4, 16})
        for (const bool early : {false, true})
            ask(fmt::format("Prefetching up to {} MiB of weights, {} the large kernel before", limit,
                            early ? "beside" : "after"),
                [&](const Shape& variant) { return prefetchWeights(variant, footprints, limit * mebibyte, early); });
    // This comes last, because a conflict that was missed can ruin the context.
    ask("Forking nodes whose buffers do not conflict",
        [&](const Shape& variant) { return forkIndependentNodes(variant, footprints); });
}

} // namespace graphtune::questions
