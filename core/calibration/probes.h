#pragma once

#include "core/graph/outcome.h"

namespace graphtune {

// These launch kernels of our own, so they run only in a process of our own. They throw Error.

Calibration calibrateCuda(const std::string& pciAddress);
Calibration calibrateOpenCl(const std::string& platformName, const std::string& deviceName);

inline Reach reachOf(bool seen)
{
    return seen ? Reach::Seen : Reach::Missed;
}

} // namespace graphtune
