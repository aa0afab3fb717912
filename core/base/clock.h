#pragma once

#include <chrono>
#include <cstdint>

namespace graphtune {

/// Of the clock that all processes on a machine share.
inline std::uint64_t steadyNanoseconds()
{
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

} // namespace graphtune
