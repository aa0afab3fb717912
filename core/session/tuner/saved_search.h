#pragma once

#include "core/search/search.h"

#include <filesystem>

namespace graphtune {

/// What a search has found out, kept in the cache so that the program's next run can go on from it.
struct SavedSearch {
    std::uint64_t launches = 0;
    std::vector<double> nanoseconds; ///< By NodeId, as the knobs were chosen by; or empty.
    std::vector<Evidence> log;
    double credit = 0; ///< The nanoseconds by which the search may still slow the program.

    /// `key` has to differ whenever the knobs or the timings would.
    static std::filesystem::path fileFor(std::string_view key);

    /// Empty if there is none, or it is damaged or over a day old.
    static std::optional<SavedSearch> load(const std::filesystem::path& file);
    /// Returns false if it cannot be written.
    bool save(const std::filesystem::path& file) const;
};

} // namespace graphtune
