#pragma once

#include <cstdint>

namespace graphtune {

enum class Arm { Original, Variant };

/// Lines that an access window keeps in L2 outlast a launch, so its arms alternate in blocks.
constexpr std::uint64_t windowBlockLength = 16;

/// Launches come in pairs of blocks, one block per arm, in an order that only the seed decides.
struct Schedule {
    std::uint64_t seed = 0;
    std::uint64_t blockLength = 1;

    std::uint64_t pairOf(std::uint64_t launch) const { return launch / blockLength / 2; }
    bool endsPair(std::uint64_t launch) const { return pairOf(launch + 1) != pairOf(launch); }

    Arm armOf(std::uint64_t launch) const
    {
        // SplitMix64's output function: any launch's arm is known without the ones before it.
        auto bits = seed + (pairOf(launch) + 1) * 0x9e3779b97f4a7c15;
        bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
        bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
        return bits >> 63 == launch / blockLength % 2 ? Arm::Original : Arm::Variant;
    }

    bool operator==(const Schedule&) const = default;
};

} // namespace graphtune
