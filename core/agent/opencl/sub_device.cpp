#include "core/agent/opencl/sub_device.h"

#include "core/agent/guard.h"
#include "core/agent/opencl/platform.h"
#include "core/base/text.h"
#include "core/drivers/sub_devices.h"
#include "core/record/messages.h"

namespace graphtune {
namespace {

/// The parent and its chosen part; both null if the split fails. The host sees that in the graph's device.
std::pair<cl_device_id, cl_device_id> substitution()
{
    static const auto devices = [] {
        std::pair<cl_device_id, cl_device_id> made{};
        guarded([&] {
            const auto choice = decodeSubDeviceChoice(environmentValue(subDeviceVariable));
            auto* parent = allDevices(cl()).at(choice.ordinal);
            made = {parent, createSubDevices(cl(), parent, choice.split).at(choice.part)};
        });
        return made;
    }();
    return devices;
}

cl_int CL_API_CALL getDevices(cl_platform_id platform, cl_device_type type, cl_uint capacity, cl_device_id* devices,
                              cl_uint* countOut)
{
    cl_uint count = 0;
    const auto status = cl().clGetDeviceIDs(platform, type, capacity, devices, countOut ? countOut : &count);
    if (status != CL_SUCCESS || !devices)
        return status;
    const auto [parent, part] = substitution();
    for (auto& device : std::span(devices, std::min(capacity, countOut ? *countOut : count))) {
        // Programs release the devices that they are given, which costs a root device nothing.
        if (device == parent && cl().clRetainDevice(part) == CL_SUCCESS)
            device = part;
    }
    return status;
}

using Notify = void(CL_CALLBACK*)(const char*, const void*, std::size_t, void*);

cl_context CL_API_CALL contextFromType(const cl_context_properties* properties, cl_device_type type, Notify notify,
                                       void* data, cl_int* status)
{
    auto* context = cl().clCreateContextFromType(properties, type, notify, data, status);
    std::vector<cl_device_id> devices;
    guarded([&] { devices = infoList<cl_device_id>(cl().clGetContextInfo, context, CL_CONTEXT_DEVICES); });
    const auto [parent, part] = substitution();
    if (std::ranges::count(devices, parent) == 0)
        return context;
    cl().clReleaseContext(context);
    std::ranges::replace(devices, parent, part);
    return cl().clCreateContext(properties, static_cast<cl_uint>(devices.size()), devices.data(), notify, data, status);
}

} // namespace

void installSubDevice(OpenClApi& layer)
{
    if (environmentValue(subDeviceVariable).empty())
        return;
    layer.clGetDeviceIDs = getDevices;
    layer.clCreateContextFromType = contextFromType;
}

} // namespace graphtune
