#include "core/agent/opencl/platform.h"

#include "core/agent/guard.h"
#include "core/base/text.h"

#include <atomic>

namespace graphtune {
namespace {

std::atomic<const CommandBufferApi*> adopted = nullptr;

} // namespace

OpenClApi& cl()
{
    return immortal<OpenClApi>();
}

std::string& loaderFile()
{
    static auto* const file = new std::string();
    return *file;
}

bool adoptPlatform(cl_platform_id platform)
{
    for (auto* device : adopted ? std::vector<cl_device_id>() : devicesOf(cl(), platform)) {
        if (!CommandBufferApi::isSupported(cl(), device))
            continue;
        auto api = std::make_unique<const CommandBufferApi>(cl(), device);
        if (const CommandBufferApi* none = nullptr; adopted.compare_exchange_strong(none, api.get()))
            std::ignore = api.release();
        break;
    }
    return adopted && commandBuffers().platform() == platform;
}

const CommandBufferApi& commandBuffers()
{
    return *adopted;
}

std::string platformVersion()
{
    return infoText(cl().clGetPlatformInfo, commandBuffers().platform(), CL_PLATFORM_VERSION);
}

bool readsArgumentsAtLaunch()
{
    static const bool isEarlyPocl = platformVersion().contains("PoCL 3.") || platformVersion().contains("PoCL 4.");
    return isEarlyPocl;
}

cl_device_id deviceOf(cl_command_queue queue)
{
    return infoValue<cl_device_id>(cl().clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE);
}

Device describeDevice(cl_device_id device)
{
    Device result;
    result.name = trimmed(infoText(cl().clGetDeviceInfo, device, CL_DEVICE_NAME));
    result.address = infoText(cl().clGetPlatformInfo, platformOf(cl(), device), CL_PLATFORM_NAME);
    result.driver = fmt::format("{} {}", result.address == "Portable Computing Language" ? "PoCL" : result.address,
                                infoText(cl().clGetDeviceInfo, device, CL_DRIVER_VERSION));
    result.computeUnits = infoValue<cl_uint>(cl().clGetDeviceInfo, device, CL_DEVICE_MAX_COMPUTE_UNITS);
    result.updatesInPlace = commandBuffers().canUpdateLocalSize(device);
    const auto limits = infoList<std::size_t>(cl().clGetDeviceInfo, device, CL_DEVICE_MAX_WORK_ITEM_SIZES);
    result.maxWorkItems.assign(limits.begin(), limits.end());
    return result;
}

} // namespace graphtune
