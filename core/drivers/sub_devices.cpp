#include "core/drivers/sub_devices.h"

namespace graphtune {

cl_device_partition_property partitionKey(SplitMode mode)
{
    constexpr std::array keys{CL_DEVICE_PARTITION_EQUALLY, CL_DEVICE_PARTITION_BY_COUNTS,
                              CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN};
    return keys.at(static_cast<std::size_t>(mode));
}

std::vector<cl_device_id> createSubDevices(const OpenClApi& cl, cl_device_id device, const Split& split)
{
    std::vector properties{partitionKey(split.mode)};
    properties.insert(properties.end(), split.counts.begin(), split.counts.end());
    if (split.mode == SplitMode::ByCounts)
        properties.push_back(CL_DEVICE_PARTITION_BY_COUNTS_LIST_END);
    if (split.mode == SplitMode::ByAffinity)
        properties.push_back(1 << (std::ranges::find(affinityDomains, split.domain) - affinityDomains.begin()));
    properties.push_back(0);
    cl_uint count = 0;
    checkCl(cl.clCreateSubDevices(device, properties.data(), 0, nullptr, &count), "split the device");
    std::vector<cl_device_id> parts(count);
    checkCl(cl.clCreateSubDevices(device, properties.data(), count, parts.data(), nullptr), "split the device");
    return parts;
}

} // namespace graphtune
