#include "core/drivers/command_buffer_api.h"

namespace graphtune {
namespace {

constexpr const char* extensionName = "cl_khr_command_buffer";

} // namespace

CommandBufferApi::CommandBufferApi(const OpenClApi& cl, cl_device_id device)
    : m_cl(cl), m_platform(platformOf(cl, device)), m_revision(extensionVersion(cl, device, extensionName))
{
    const auto bind = [&]<typename Function>(Function& target, const char* name) {
        target = reinterpret_cast<Function>(function(name));
        return target != nullptr;
    };
    bind(m_update, "clUpdateMutableCommandsKHR");
    if (m_revision == 0 || !bind(create, "clCreateCommandBufferKHR") || !bind(finalize, "clFinalizeCommandBufferKHR") ||
        !bind(retain, "clRetainCommandBufferKHR") || !bind(release, "clReleaseCommandBufferKHR") ||
        !bind(enqueue, "clEnqueueCommandBufferKHR") || !bind(getInfo, "clGetCommandBufferInfoKHR") ||
        !bind(m_recordKernel, "clCommandNDRangeKernelKHR"))
        throw Error("The OpenCL device has no {}.", extensionName);
}

bool CommandBufferApi::isSupported(const OpenClApi& cl, cl_device_id device)
{
    return extensionVersion(cl, device, extensionName) != 0;
}

bool CommandBufferApi::canUpdateLocalSize(cl_device_id device) const
{
    constexpr cl_device_info capabilities = 0x12B0;
    return m_update != nullptr &&
           extensionVersion(m_cl, device, "cl_khr_command_buffer_mutable_dispatch") >= CL_MAKE_VERSION(0, 9, 2) &&
           (infoValue<cl_bitfield>(m_cl.clGetDeviceInfo, device, capabilities) & command_buffer::localSizeField) != 0;
}

bool CommandBufferApi::canUseSimultaneously(cl_device_id device) const
{
    constexpr cl_device_info capabilities = 0x12A9;
    constexpr cl_bitfield simultaneousCapability = 4;
    return (infoValue<cl_bitfield>(m_cl.clGetDeviceInfo, device, capabilities) & simultaneousCapability) != 0;
}

CommandBuffer CommandBufferApi::createWithFlags(std::span<const cl_command_queue> queues, cl_bitfield flags,
                                                std::vector<cl_properties> others) const
{
    others.insert(others.end(), {command_buffer::flagsKey, flags, 0});
    cl_int status = CL_SUCCESS;
    auto* buffer = create(static_cast<cl_uint>(queues.size()), queues.data(), others.data(), &status);
    checkCl(status, "create a command buffer");
    return buffer;
}

cl_int CommandBufferApi::update(CommandBuffer buffer, const DispatchConfig& config) const
{
    const void* pointer = &config;
    return m_update(buffer, 1, &command_buffer::dispatchConfigType, &pointer);
}

cl_int CommandBufferApi::updateLocalSize(CommandBuffer buffer, const LocalSizeUpdate& size) const
{
    return update(buffer, {.command = size.command, .local = size.size.data()});
}

} // namespace graphtune
