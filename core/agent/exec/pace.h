#pragma once

#include "core/base/clock.h"

#include <algorithm>
#include <atomic>

namespace graphtune {

/// Keeps optional work to a thousandth of the process's time. A program may update its exec for every launch.
class Pace {
public:
    /// This much work can be saved up for a burst.
    explicit constexpr Pace(std::int64_t savedUpNanoseconds) : m_savedUp(savedUpNanoseconds * restPerWork) {}

    bool allowsMore() const { return now() >= m_restUntil; }

    void charge(std::uint64_t nanoseconds)
    {
        m_restUntil =
            std::max(m_restUntil.load(), now() - m_savedUp) + static_cast<std::int64_t>(nanoseconds) * restPerWork;
    }

private:
    static constexpr std::int64_t restPerWork = 1000;
    static std::int64_t now() { return static_cast<std::int64_t>(steadyNanoseconds()); }

    std::int64_t m_savedUp;
    std::atomic<std::int64_t> m_restUntil = INT64_MIN;
};

} // namespace graphtune
