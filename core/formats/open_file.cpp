#include "core/formats/open_file.h"

#include "core/base/text.h"
#include "core/formats/capture_file.h"
#include "core/formats/dump.h"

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
        GraphId id = 0;
        for (auto& graph : readDump(text, progress))
            capture.add(GraphAdded{id++, std::make_shared<Graph>(std::move(graph))});
        return capture;
    } catch (const Error& error) {
        throw Error("Cannot open {}. {}", path.string(), error.what());
    }
}

} // namespace graphtune
