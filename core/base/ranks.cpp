#include "core/base/ranks.h"

#include "core/base/text.h"

#include <fmt/format.h>

#include <array>

namespace graphtune {

std::optional<JobShare> ownJobShare()
{
    // The innermost launcher comes first. A batch script has SLURM_PROCID too, but is not a step.
    constexpr std::array launchers{
        std::pair("RANK", "WORLD_SIZE"), std::pair("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
        std::pair("MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"), std::pair("PMI_RANK", "PMI_SIZE"),
        std::pair("SLURM_PROCID", "SLURM_STEP_NUM_TASKS")};
    for (const auto& [rankVariable, sizeVariable] : launchers) {
        const auto rank = toInteger(environmentValue(rankVariable)).value_or(-1);
        const auto ranks = toInteger(environmentValue(sizeVariable)).value_or(0);
        if (rank >= 0 && rank < ranks && ranks <= INT32_MAX)
            return JobShare{static_cast<std::uint32_t>(rank), static_cast<std::uint32_t>(ranks)};
    }
    return std::nullopt;
}

std::filesystem::path fileOfRank(const std::filesystem::path& file, std::uint32_t rank)
{
    return file.parent_path() / fmt::format("{}.rank{}{}", file.stem().string(), rank, file.extension().string());
}

} // namespace graphtune
