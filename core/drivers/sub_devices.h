#pragma once

#include "core/drivers/opencl_api.h"
#include "core/model/topology/partition.h"

namespace graphtune {

cl_device_partition_property partitionKey(SplitMode mode);

/// Throws Error.
std::vector<cl_device_id> createSubDevices(const OpenClApi& cl, cl_device_id device, const Split& split);

} // namespace graphtune
