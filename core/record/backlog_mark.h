#pragma once

#include "core/base/clock.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <utility>

namespace graphtune {

/// An entry in the host's folder while an agent has records to send. If its process ends first, the entry stays, and
/// tells the host what no record could. It is a folder, since making one takes none of the program's descriptors.
class BacklogMark {
public:
    explicit BacklogMark(const std::filesystem::path& hostFolder)
        : m_path(hostFolder / fmt::format("{}{}-{}", prefix, ::getpid(), steadyNanoseconds()))
    {
    }

    void set(bool isBehind)
    {
        if (std::exchange(m_isSet, isBehind) != isBehind)
            std::ignore = isBehind ? ::mkdir(m_path.c_str(), S_IRWXU) : ::rmdir(m_path.c_str());
    }

    static bool isAnyIn(const std::filesystem::path& hostFolder)
    {
        std::error_code gone;
        for (const auto& entry : std::filesystem::directory_iterator(hostFolder, gone))
            if (entry.path().filename().native().starts_with(prefix))
                return true;
        return false;
    }

private:
    static constexpr std::string_view prefix = "behind-";

    std::filesystem::path m_path;
    bool m_isSet = false;
};

} // namespace graphtune
