#include "core/base/text.h"
#include "core/drivers/library.h"
#include "core/drivers/sub_devices.h"
#include "core/probe/copier.h"
#include "core/probe/probes.h"

#include <deque>

namespace graphtune {
namespace {

/// For one device, which has no peers.
class OpenClCopier final : public Copier {
public:
    OpenClCopier(const OpenClApi& cl, cl_device_id device) : m_cl(cl)
    {
        cl_int status = CL_SUCCESS;
        m_context = cl.clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status);
        checkCl(status, "create a context");
        for (auto& queue : m_queues) {
            queue = cl.clCreateCommandQueueWithProperties(m_context, device, nullptr, &status);
            checkCl(status, "create a queue");
        }
    }

    void* allocate(int device, std::size_t bytes) override
    {
        if (device == host)
            return m_hostMemory.emplace_back(bytes).data();
        cl_int status = CL_SUCCESS;
        auto* buffer = m_cl.clCreateBuffer(m_context, CL_MEM_READ_WRITE, bytes, nullptr, &status);
        checkCl(status, "allocate a buffer");
        return buffer;
    }

    void copy(Buffer to, Buffer from, std::size_t bytes) override
    {
        checkCl(from.device == host ? m_cl.clEnqueueWriteBuffer(m_queues[0], static_cast<cl_mem>(to.handle), CL_FALSE,
                                                                0, bytes, from.handle, 0, nullptr, nullptr)
                                    : m_cl.clEnqueueReadBuffer(m_queues[1], static_cast<cl_mem>(from.handle), CL_FALSE,
                                                               0, bytes, to.handle, 0, nullptr, nullptr),
                "copy");
    }

    void finish(int /*device*/) override
    {
        for (const auto step : {m_cl.clFlush, m_cl.clFinish})
            for (auto* queue : m_queues)
                checkCl(step(queue), "finish a copy");
    }

private:
    const OpenClApi& m_cl;
    cl_context m_context;
    std::array<cl_command_queue, 2> m_queues{};
    std::deque<std::vector<std::byte>> m_hostMemory;
};

bool hasLoader()
{
    return static_cast<bool>(Library({"libOpenCL.so.1"}));
}

std::string nameOf(const OpenClApi& cl, cl_device_id device)
{
    return std::string(trimmed(infoText(cl.clGetDeviceInfo, device, CL_DEVICE_NAME)));
}

} // namespace

Topology probeOpenCl(bool measure)
{
    Topology topology;
    const auto cl = hasLoader() ? openOpenCl() : OpenClApi();
    for (auto* device : hasLoader() ? allDevices(cl) : std::vector<cl_device_id>()) {
        Topology alone;
        alone.gpus.resize(1);
        if (measure) {
            OpenClCopier copier(cl, device);
            measureLinks(copier, alone);
        }
        topology.sources = {"OpenCL"};
        topology.openClDevices.push_back({nameOf(cl, device), alone.gpus[0].host});
    }
    return topology;
}

std::vector<SplittableDevice> splittableOpenClDevices()
{
    std::vector<SplittableDevice> devices;
    const auto cl = hasLoader() ? openOpenCl() : OpenClApi();
    for (auto* handle : hasLoader() ? allDevices(cl) : std::vector<cl_device_id>()) {
        auto& device = devices.emplace_back();
        device.ordinal = devices.size() - 1;
        device.name = nameOf(cl, handle);
        device.computeUnits = infoValue<cl_uint>(cl.clGetDeviceInfo, handle, CL_DEVICE_MAX_COMPUTE_UNITS);
        const auto offered =
            infoList<cl_device_partition_property>(cl.clGetDeviceInfo, handle, CL_DEVICE_PARTITION_PROPERTIES);
        for (const auto mode : {SplitMode::Equally, SplitMode::ByCounts, SplitMode::ByAffinity})
            if (std::ranges::count(offered, partitionKey(mode)) > 0)
                device.modes.push_back(mode);
        const auto domains =
            infoValue<cl_device_affinity_domain>(cl.clGetDeviceInfo, handle, CL_DEVICE_PARTITION_AFFINITY_DOMAIN);
        for (std::size_t bit = 0; bit < affinityDomains.size(); ++bit)
            if ((domains >> bit & 1) != 0)
                device.domains.emplace_back(affinityDomains.at(bit));
    }
    return devices;
}

Value splitOpenClDevice(const SubDeviceChoice& choice)
{
    const auto cl = openOpenCl();
    Value sizes;
    for (auto* part : createSubDevices(cl, allDevices(cl).at(choice.ordinal), choice.split))
        sizes.push_back(infoValue<cl_uint>(cl.clGetDeviceInfo, part, CL_DEVICE_MAX_COMPUTE_UNITS));
    return sizes;
}

} // namespace graphtune
