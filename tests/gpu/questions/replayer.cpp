#include "tests/gpu/questions/replayer.h"

#include <algorithm>
#include <random>

namespace graphtune::questions {

Replayer::Replayer(CUgraph original, unsigned long long flags, const std::set<Range>& allocations)
    : m_flags(flags), m_original(instantiate(original, flags)), m_allocations(allocations)
{
    // Without this, a driver that runs no kernel would seem to keep every bit.
    const auto before = checksums();
    if (before == Sums(before.size()))
        return;
    for (const auto& allocation : allocations) {
        CU_MUST(cuMemAlloc, &m_saved[allocation], allocation.size());
        CU_MUST(cuMemcpyAsync, m_saved[allocation], allocation.begin, allocation.size(), m_stream);
    }
    m_expected = checksumsAfter(m_original);
    for (std::size_t index = 0; const auto& allocation : allocations) {
        if (before[index] != m_expected[index])
            m_changing.insert(allocation);
        ++index;
    }
}

void Replayer::restore(const std::set<Range>& allocations)
{
    for (const auto& [allocation, saved] : m_saved)
        if (allocations.contains(allocation))
            CU_MUST(cuMemcpyAsync, allocation.begin, saved, allocation.size(), m_stream);
}

double Replayer::microsecondsOf(CUgraphExec exec)
{
    restore(m_changing);
    CU_MUST(cuEventRecord, m_start, m_stream);
    CU_MUST(cuGraphLaunch, exec, m_stream);
    CU_MUST(cuEventRecord, m_end, m_stream);
    CU_MUST(cuEventSynchronize, m_end);
    float milliseconds = 0;
    // By its first name, which drivers before CUDA 12.8 have too.
    require(GRAPHTUNE_FROM(driver(), cuEventElapsedTime)(&milliseconds, m_start, m_end), "cuEventElapsedTime");
    return 1000.0 * milliseconds;
}

CUgraphNode Replayer::addChecksum(CUgraph graph, CUdeviceptr sum, const Range& range) const
{
    constexpr CUdeviceptr wholeWords = ~CUdeviceptr{3};
    return m_checksum.addTo(graph, std::clamp(Kernel::blocksFor(range.size() / 64), 1U, 512U), sum,
                            range.begin & wholeWords, range.end & wholeWords);
}

Replayer::Sums Replayer::runAndRead(CUgraph graph, CUdeviceptr sums, std::size_t count)
{
    const auto exec = instantiate(graph, m_flags);
    CU_MUST(cuGraphLaunch, exec, m_stream);
    CU_MUST(cuStreamSynchronize, m_stream);
    CU_MUST(cuGraphExecDestroy, exec);
    CU_MUST(cuGraphDestroy, graph);
    Sums read(count);
    CU_MUST(cuMemcpyDtoH, read.data(), sums, count * sizeof read[0]);
    return read;
}

Replayer::Sums Replayer::checksums()
{
    if (m_allocations.empty())
        throw Error("No argument of the graph points to device memory.");
    const auto graph = newGraph();
    const auto sums = allocate(m_allocations.size() * sizeof(std::uint64_t));
    for (std::size_t index = 0; const auto& allocation : m_allocations)
        addChecksum(graph, sums + index++ * sizeof(std::uint64_t), allocation);
    return runAndRead(graph, sums, m_allocations.size());
}

Replayer::Sums Replayer::checksumsAfter(CUgraphExec exec)
{
    restore(m_allocations);
    CU_MUST(cuGraphLaunch, exec, m_stream);
    return checksums();
}

std::string Replayer::compareBits(CUgraphExec variant)
{
    if (m_changing.empty())
        return "bits unanswered: the original was not seen to write anything";
    // A race need not show the first time.
    const auto keepsBits = [&](CUgraphExec exec) {
        for (int run = 0; run < 5; ++run)
            if (checksumsAfter(exec) != m_expected)
                return false;
        return true;
    };
    if (!keepsBits(m_original))
        return "bits unanswered: the original differs from itself";
    return keepsBits(variant) ? "same bits" : "CHANGED BITS";
}

std::string Replayer::compare(CUgraph variant, std::size_t edits)
{
    // The 40th and 61st of 100 sorted values hold their median with more than 95% confidence.
    constexpr std::size_t warmUps = 5, pairs = 100, low = 39, high = 60;
    const auto exec = instantiate(variant, m_flags);
    const auto bits = compareBits(exec);
    restore(m_allocations);
    std::mt19937 random(edits);
    std::vector<double> originals, changes;
    for (std::size_t pair = 0; pair < warmUps + pairs; ++pair) {
        const bool originalFirst = random() % 2 == 0;
        const double first = microsecondsOf(originalFirst ? m_original : exec);
        const double second = microsecondsOf(originalFirst ? exec : m_original);
        if (pair >= warmUps) {
            originals.push_back(originalFirst ? first : second);
            changes.push_back(originalFirst ? second - first : first - second);
        }
    }
    CU_MUST(cuGraphExecDestroy, exec);
    std::ranges::sort(originals);
    std::ranges::sort(changes);
    const double change = changes[pairs / 2], original = originals[pairs / 2];
    return fmt::format("{:+.1f} µs ({:+.1f} to {:+.1f}) on {:.1f} µs, or {:+.2f}%{}; {}", change, changes[low],
                       changes[high], original, 100 * change / original,
                       edits > 0 ? fmt::format("; {:+.3f} µs for each of {}", change / edits, edits) : "", bits);
}

void Replayer::findWrites(const Shape& shape, Footprints& footprints)
{
    std::size_t count = 0;
    for (const auto& accesses : footprints.byNode)
        count += 2 * accesses.size();
    const auto sums = allocate(count * sizeof(std::uint64_t));

    // The nodes run one at a time, each between two sums of each of its buffers.
    auto serial = shape.clone();
    for (const auto& edge : serial.edges)
        serial.disconnect(edge);
    for (std::size_t node = 0, first = 0; node < serial.nodes.size(); first += 2 * footprints.byNode[node++].size()) {
        const auto appendSums = [&](std::size_t slot) {
            for (const auto& access : footprints.byNode[node]) {
                serial.append(addChecksum(serial.graph, sums + slot * sizeof(std::uint64_t), access.range));
                slot += 2;
            }
        };
        appendSums(first);
        serial.append(serial.nodes[node]);
        appendSums(first + 1);
    }

    restore(m_allocations);
    const auto read = runAndRead(serial.graph, sums, count);
    for (std::size_t slot = 0; auto& accesses : footprints.byNode)
        for (auto& access : accesses) {
            access.writes = access.writes || read[slot] != read[slot + 1];
            slot += 2;
        }
}

} // namespace graphtune::questions
