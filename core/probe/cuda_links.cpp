#include "core/drivers/cuda_api.h"
#include "core/drivers/library.h"
#include "core/model/topology/assemble.h"
#include "core/probe/copier.h"
#include "core/probe/probes.h"

#include <algorithm>
#include <utility>

namespace graphtune {
namespace {

class CudaCopier final : public Copier {
public:
    CudaCopier(const CudaApi& cuda, std::size_t count) : m_cuda(cuda), m_devices(count)
    {
        for (int device = 0; device < std::ssize(m_devices); ++device) {
            cuda.check(cuda.cuDevicePrimaryCtxRetain(&m_devices[device].context, device), "create a context");
            for (auto& stream : use(device).streams)
                cuda.check(cuda.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING), "create a stream");
        }
    }

    void* allocate(int device, std::size_t bytes) override
    {
        void* pinned = nullptr;
        CUdeviceptr pointer = 0;
        use(std::max(device, 0));
        m_cuda.check(device == host ? m_cuda.cuMemHostAlloc(&pinned, bytes, CU_MEMHOSTALLOC_PORTABLE)
                                    : m_cuda.cuMemAlloc(&pointer, bytes),
                     "allocate memory");
        return device == host ? pinned : reinterpret_cast<void*>(pointer);
    }

    void copy(Buffer to, Buffer from, std::size_t bytes) override
    {
        const bool isUpload = from.device == host;
        auto* stream = use(isUpload ? to.device : from.device).streams[isUpload ? 1 : 0];
        const auto target = reinterpret_cast<CUdeviceptr>(to.handle);
        const auto source = reinterpret_cast<CUdeviceptr>(from.handle);
        m_cuda.check(isUpload || to.device == host
                         ? m_cuda.cuMemcpyAsync(target, source, bytes, stream)
                         : m_cuda.cuMemcpyPeerAsync(target, m_devices[to.device].context, source,
                                                    m_devices[from.device].context, bytes, stream),
                     "copy");
    }

    void finish(int device) override
    {
        for (auto* stream : use(device).streams)
            m_cuda.check(m_cuda.cuStreamSynchronize(stream), "finish a copy");
    }

    void setPeerAccess(int device, int peer, bool enabled) override
    {
        use(device);
        auto* context = m_devices[peer].context;
        m_cuda.check(enabled ? m_cuda.cuCtxEnablePeerAccess(context, 0) : m_cuda.cuCtxDisablePeerAccess(context),
                     "switch P2P");
    }

private:
    struct DeviceState {
        CUcontext context = nullptr;
        std::array<CUstream, 2> streams{};
    };

    DeviceState& use(int device)
    {
        if (std::exchange(m_current, device) != device)
            m_cuda.check(m_cuda.cuCtxSetCurrent(m_devices[device].context), "use a context");
        return m_devices[device];
    }

    const CudaApi& m_cuda;
    std::vector<DeviceState> m_devices;
    int m_current = host;
};

/// Nothing where there is no driver, or it shows this process no device.
std::optional<CudaApi> openIfPresent()
{
    const Library driver({"libcuda.so.1"});
    if (!driver || GRAPHTUNE_FROM(driver, cuInit)(0) == CUDA_ERROR_NO_DEVICE)
        return std::nullopt;
    return CudaApi::open();
}

int deviceCount(const CudaApi& cuda)
{
    int count = 0;
    cuda.check(cuda.cuDeviceGetCount(&count), "count the devices");
    return count;
}

Topology visibleGpus(const CudaApi& cuda)
{
    constexpr std::array attributes{
        std::pair(CU_DEVICE_P2P_ATTRIBUTE_PERFORMANCE_RANK, Metric::Rank),
        std::pair(CU_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED, Metric::Access),
        std::pair(CU_DEVICE_P2P_ATTRIBUTE_NATIVE_ATOMIC_SUPPORTED, Metric::Atomics),
        std::pair(CU_DEVICE_P2P_ATTRIBUTE_CUDA_ARRAY_ACCESS_SUPPORTED, Metric::ArrayAccess)};
    Topology topology;
    topology.sources = {"CUDA"};
    const int count = deviceCount(cuda);
    for (int device = 0; device < count; ++device) {
        auto& gpu = topology.gpus.emplace_back();
        gpu.name = cuda.deviceName(device);
        gpu.vendor = Vendor::Nvidia;
        gpu.place.address = canonicalAddress(cuda.deviceAddress(device));
        for (int peer = 0; peer < count; ++peer)
            for (const auto& [attribute, metric] : attributes)
                if (int value = 0;
                    peer != device && cuda.cuDeviceGetP2PAttribute(&value, attribute, device, peer) == CUDA_SUCCESS)
                    topology.connections[GpuPair(device, peer)].metrics[metric] = value;
    }
    return topology;
}

/// Empty if the driver will not make groups of that size.
Value smGroups(const CudaApi& cuda, CUdevice device, unsigned size)
{
    CUdevResource whole{};
    CUdevResource rest{};
    unsigned count = 0;
    if (cuda.cuDeviceGetDevResource(device, &whole, CU_DEV_RESOURCE_TYPE_SM) != CUDA_SUCCESS ||
        cuda.cuDevSmResourceSplitByCount(nullptr, &count, &whole, nullptr, 0, size) != CUDA_SUCCESS || count == 0)
        return {};
    std::vector<CUdevResource> groups(count);
    Value sizes;
    if (cuda.cuDevSmResourceSplitByCount(groups.data(), &count, &whole, &rest, 0, size) == CUDA_SUCCESS)
        for (const auto& group : std::span(groups).first(count))
            sizes.push_back(group.sm.smCount);
    return sizes;
}

} // namespace

Topology probeCuda(bool measure)
{
    auto topology = probeNvml();
    const auto cuda = openIfPresent();
    auto visible = cuda ? visibleGpus(*cuda) : Topology();
    if (measure && cuda) {
        CudaCopier copier(*cuda, visible.gpus.size());
        measureLinks(copier, visible);
    }
    for (auto& gpu : topology.gpus)
        gpu.hidden = !visible.gpuAt(gpu.place.address);
    merge(topology, visible, true);
    return topology;
}

std::vector<SplittableDevice> splittableCudaDevices()
{
    std::vector<SplittableDevice> devices;
    const auto cuda = openIfPresent();
    for (int ordinal = 0; cuda && ordinal < deviceCount(*cuda); ++ordinal) {
        auto& device = devices.emplace_back();
        device.backend = Backend::Cuda;
        device.ordinal = ordinal;
        device.name = cuda->deviceName(ordinal);
        device.computeUnits = cuda->deviceAttribute(ordinal, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
        for (std::int64_t size = 1; size < device.computeUnits; ++size)
            if (const auto groups = smGroups(*cuda, ordinal, size); !groups.empty() && groups[0] == size)
                device.groupSizes.push_back(size);
        if (!device.groupSizes.empty())
            device.modes = {SplitMode::Equally};
    }
    return devices;
}

Value splitCudaDevice(const SubDeviceChoice& choice)
{
    auto groups = smGroups(CudaApi::open(), static_cast<CUdevice>(choice.ordinal), choice.split.counts.at(0));
    if (groups.empty())
        throw Error("The driver makes no green context of {} SMs.", choice.split.counts[0]);
    return groups;
}

} // namespace graphtune
