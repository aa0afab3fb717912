#include "core/formats/open_file.h"

#include "core/base/text.h"
#include "core/formats/capture_file.h"
#include "core/formats/dump.h"
#include "core/topology/assemble.h"
#include "core/topology/sources/readers.h"

#include <algorithm>

namespace graphtune {

Capture openFile(const std::filesystem::path& path, Progress& progress)
{
    constexpr std::string_view sqliteMagic = "SQLite format 3";
    std::error_code notRegular;
    const auto size = std::filesystem::file_size(path, notRegular);
    // A pipe can be read only once, and cannot hold a database.
    const bool isDatabase = !notRegular && readFile(path, sqliteMagic.size()) == sqliteMagic;
    const bool knownTooLarge = !notRegular && size > maxDumpBytes;
    const auto text = isDatabase || knownTooLarge ? std::string() : readFile(path, maxDumpBytes + 1);
    try {
        if (isDatabase)
            return readCapture(path, progress);
        if (knownTooLarge || text.size() > maxDumpBytes)
            throw Error("It is larger than {}, the limit for a dump.", formatBytes(maxDumpBytes));
        if (trimmed(text).empty())
            throw Error("It is empty.");
        Capture capture;
        if (auto topology = holdsDump(text) ? std::nullopt : readTopology(text)) {
            complete(*topology);
            capture.add(MachineProbed{std::make_shared<Topology>(std::move(*topology))});
            return capture;
        }
        GraphId id = 0;
        for (auto& graph : readDump(text, progress))
            capture.add(GraphAdded{id++, std::make_shared<Graph>(std::move(graph))});
        return capture;
    } catch (const Error& error) {
        throw Error("Cannot open {}. {}", path.string(), error.what());
    }
}

OpenedFiles openTogether(std::span<const std::filesystem::path> paths, Progress& progress)
{
    const auto absorb = [](Capture& earlier, const Capture& later) {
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

Capture addTopologyFile(Topology& topology, const std::filesystem::path& path, Progress& progress)
{
    auto capture = openFile(path, progress);
    const auto& added = capture.topology();
    if (!added)
        throw Error("{} holds graphs, but no topology.", path.string());
    try {
        merge(topology, *added);
        complete(topology);
        return capture;
    } catch (const Error& error) {
        throw Error("Cannot merge {} with what was read before. {}", path.string(), error.what());
    }
}

void addTopologyText(Topology& topology, std::string_view text)
{
    const auto added = readTopology(text);
    if (!added)
        throw Error("The text holds no topology. Paste the output of nvidia-smi topo -m, rocm-smi --showtopo or a "
                    "similar tool.");
    merge(topology, *added);
    complete(topology);
}

void saveTopology(const Topology& topology, const std::filesystem::path& path)
{
    Progress progress;
    saveCapture(std::array<Record, 1>{MachineProbed{std::make_shared<Topology>(topology)}}, path, progress);
}

} // namespace graphtune
