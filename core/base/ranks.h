#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace graphtune {

/// A process's place in a job that a launcher started.
struct JobShare {
    std::uint32_t rank = 0;
    std::uint32_t ranks = 0;

    bool operator==(const JobShare&) const = default;
};

/// From the variables that torchrun, Open MPI, MPICH, MVAPICH and srun set.
std::optional<JobShare> ownJobShare();

/// "run.graphtune" becomes "run.rank3.graphtune".
std::filesystem::path fileOfRank(const std::filesystem::path& file, std::uint32_t rank);

} // namespace graphtune
