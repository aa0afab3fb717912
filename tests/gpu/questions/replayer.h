#pragma once

#include "tests/gpu/questions/footprints.h"

#include <map>

namespace graphtune::questions {

/// Runs a graph and its variants, each time from the memory as it was at the start.
class Replayer {
public:
    Replayer(CUgraph original, unsigned long long flags, const std::set<Range>& allocations);

    /// Times the variant against the original in random order, and compares the bits that they leave.
    std::string compare(CUgraph variant, std::size_t edits);

    /// Marks the buffers that each node changed in one run.
    void findWrites(const Shape& shape, Footprints& footprints);

private:
    using Sums = std::vector<std::uint64_t>;

    void restore(const std::set<Range>& allocations);
    double microsecondsOf(CUgraphExec exec);
    /// Adds a node that sums `range` into the word at `sum`.
    CUgraphNode addChecksum(CUgraph graph, CUdeviceptr sum, const Range& range) const;
    Sums runAndRead(CUgraph graph, CUdeviceptr sums, std::size_t count);
    Sums checksums();
    Sums checksumsAfter(CUgraphExec exec);
    std::string compareBits(CUgraphExec variant);

    CUstream m_stream = newStream();
    CUevent m_start = newEvent(), m_end = newEvent();
    Kernel m_checksum{"checksum"};
    unsigned long long m_flags;
    CUgraphExec m_original;
    std::set<Range> m_allocations, m_changing;
    std::map<Range, CUdeviceptr> m_saved;
    Sums m_expected;
};

} // namespace graphtune::questions
