#pragma once

#include "core/session/helper.h"
#include "core/session/session.h"

namespace graphtune {

struct DeviceList {
    std::vector<SplittableDevice> devices;
    std::vector<std::string> problems;
};

// These ask the drivers in a child process, on `host` unless that is empty, and throw Error or Cancelled.

DeviceList splittableDevices(const std::string& host, Progress& progress);

/// The compute units of each part that the driver makes.
Value previewSplit(const std::string& host, const SplittableDevice& device, const Split& split, Progress& progress);

/// Gives the program one part of the split, of `computeUnits`, in place of the whole OpenCL device.
void confineTo(SessionOptions& options, const SplittableDevice& device, const Split& split, std::size_t part,
               std::int64_t computeUnits);

struct ScalingPoint {
    std::int64_t computeUnits = 0;
    std::size_t launches = 0;
    double medianNanoseconds = 0;
    Interval quartiles;
};

/// Runs the program on sub-devices of 1, 2, 4… compute units and on all, each time until its busiest graph has been
/// timed `launches` times, and then stops it.
std::vector<ScalingPoint> measureScaling(const SplittableDevice& device, const SessionOptions& program,
                                         std::size_t launches, Progress& progress);

} // namespace graphtune
