#pragma once

#include "core/model/attribute.h"

#include <array>

namespace graphtune {

enum class SplitMode { Equally, ByCounts, ByAffinity };

/// In the order of OpenCL's bits for them.
constexpr std::array<std::string_view, 6> affinityDomains{"numa", "l4", "l3", "l2", "l1", "next"};

struct Split {
    SplitMode mode = SplitMode::Equally;
    Value counts; ///< Compute units: one number for every part, or one for each.
    std::string domain;
};

/// A device, and the ways to split it: into OpenCL sub-devices, or into the SM groups of CUDA's green contexts.
struct SplittableDevice {
    Backend backend = Backend::OpenCl;
    std::size_t ordinal = 0; ///< Among its backend's devices.
    std::string name;
    std::int64_t computeUnits = 0;
    std::vector<SplitMode> modes;
    std::vector<std::string> domains;
    Value groupSizes; ///< For CUDA, the sizes that a group can have.
};

/// The sub-device that a program is given in place of an OpenCL device.
struct SubDeviceChoice {
    std::size_t ordinal = 0;
    Split split;
    std::size_t part = 0;
};

std::string_view splitModeName(SplitMode mode);

/// The ways that the device can be split, in words.
std::string describeSplits(const SplittableDevice& device);

/// Throws Error that says why, unless the text is a split of that mode that the device offers.
Split parseSplit(const SplittableDevice& device, SplitMode mode, std::string_view text);

} // namespace graphtune
