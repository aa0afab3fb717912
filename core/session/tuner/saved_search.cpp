#include "core/session/tuner/saved_search.h"

#include "core/base/files.h"
#include "core/base/hash.h"

#include <nlohmann/json.hpp>

namespace graphtune {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Choice, knob, value)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Probe, choices, launches, traced)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Evidence, probe, launches, ratios, fastest)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SavedSearch, launches, nanoseconds, log, credit)

std::filesystem::path SavedSearch::fileFor(std::string_view key)
{
    return userCacheDirectory() / "searches" /
           fmt::format("{:016x}.json", Hash().addText(GRAPHTUNE_VERSION).addText(key).value());
}

std::optional<SavedSearch> SavedSearch::load(const std::filesystem::path& file)
try {
    if (std::filesystem::file_time_type::clock::now() - std::filesystem::last_write_time(file) > std::chrono::hours(24))
        return std::nullopt;
    return nlohmann::json::parse(readFile(file)).get<SavedSearch>();
} catch (const std::exception&) {
    return std::nullopt;
}

bool SavedSearch::save(const std::filesystem::path& file) const
try {
    std::filesystem::create_directories(file.parent_path());
    writeFile(file, nlohmann::json(*this).dump());
    return true;
} catch (const std::exception&) {
    return false;
}

} // namespace graphtune
