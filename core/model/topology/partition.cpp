#include "core/model/topology/partition.h"

#include "core/base/text.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace graphtune {

std::string_view splitModeName(SplitMode mode)
{
    constexpr std::array names{"equally", "by counts", "by affinity"};
    return names.at(static_cast<std::size_t>(mode));
}

std::string describeSplits(const SplittableDevice& device)
{
    std::vector<std::string> ways;
    for (const auto mode : device.modes) {
        auto& way = ways.emplace_back(splitModeName(mode));
        if (mode == SplitMode::ByAffinity)
            way += fmt::format(" ({})", fmt::join(device.domains, ", "));
        if (!device.groupSizes.empty())
            way += fmt::format(", into green contexts of {} SMs", fmt::join(device.groupSizes, ", "));
    }
    return ways.empty() ? "It cannot be split." : fmt::format("It splits {}.", fmt::join(ways, ", or "));
}

Split parseSplit(const SplittableDevice& device, SplitMode mode, std::string_view text)
{
    if (std::ranges::count(device.modes, mode) == 0)
        throw Error("{} cannot be split {}. {}", device.name, splitModeName(mode), describeSplits(device));
    Split result{mode, {}, {}};
    if (mode == SplitMode::ByAffinity) {
        result.domain = lowered(trimmed(text));
        if (std::ranges::count(device.domains, result.domain) == 0)
            throw Error("{} has no affinity domain \"{}\". {}", device.name, text, describeSplits(device));
        return result;
    }
    std::int64_t left = device.computeUnits;
    for (const auto word : split(text, ", ")) {
        const auto count = toInteger(word).value_or(0);
        if (count < 1)
            throw Error("\"{}\" is not a number of compute units, which start at 1.", word);
        if (count > left)
            throw Error("That is more than the {} of {}.", counted(device.computeUnits, "compute unit"), device.name);
        left -= count;
        result.counts.push_back(count);
    }
    if (result.counts.empty() || (mode == SplitMode::Equally && result.counts.size() > 1))
        throw Error("Give the compute units of {}.",
                    mode == SplitMode::Equally ? "every part, as one number" : "each part, as in 2,1");
    return result;
}

} // namespace graphtune
