#include "core/formats/open_together.h"

#include "core/capture/groups.h"
#include "core/capture/ranks.h"
#include "core/model/topology/assemble.h"

#include <algorithm>

namespace graphtune {

OpenedFiles openTogether(std::span<const std::filesystem::path> paths, Progress& progress)
{
    const auto absorb = [](Capture& earlier, const Capture& later) {
        if (areOtherRanks(earlier, later)) {
            addRank(earlier, later);
            return true;
        }
        if (!earlier.holdsOnlyTopology() || !later.holdsOnlyTopology())
            return false;
        try {
            auto merged = std::make_shared<Topology>(*earlier.topology());
            merge(*merged, *later.topology());
            complete(*merged);
            earlier.add(MachineProbed{merged});
            return true;
        } catch (const Error&) {
            return false;
        }
    };
    OpenedFiles opened;
    for (const auto& path : paths) {
        try {
            auto capture = openFile(path, progress);
            if (std::ranges::none_of(opened.captures, [&](auto& entry) { return absorb(entry.second, capture); }))
                opened.captures.emplace_back(path.filename(), std::move(capture));
        } catch (const Error& error) {
            opened.problems.emplace_back(error.what());
        }
    }
    return opened;
}

} // namespace graphtune
