#include "core/agent/cuda/access_windows.h"

#include "core/agent/cuda/node_reader.h"
#include "core/agent/guard.h"

#include <cstring>

namespace graphtune {
namespace {

/// The context's share of L2 for persisting lines, raised for as long as any variant needs it.
class CacheSetAside {
public:
    explicit CacheSetAside(std::shared_ptr<const Residence> residence) : m_residence(std::move(residence))
    {
        cuda().check(cuda().cuCtxGetLimit(&m_programs, CU_LIMIT_PERSISTING_L2_CACHE_SIZE), "read the L2 set-aside");
        m_current = m_programs;
    }
    CacheSetAside(const CacheSetAside&) = delete;
    CacheSetAside& operator=(const CacheSetAside&) = delete;

    ~CacheSetAside()
    {
        if (!m_residence->alive)
            return;
        const DriverScope scope(*m_residence);
        cuda().cuCtxResetPersistingL2Cache();
        // A limit that the program has set since is its own.
        std::size_t now = 0;
        if (cuda().cuCtxGetLimit(&now, CU_LIMIT_PERSISTING_L2_CACHE_SIZE) == CUDA_SUCCESS && now == m_current &&
            now != m_programs)
            cuda().cuCtxSetLimit(CU_LIMIT_PERSISTING_L2_CACHE_SIZE, m_programs);
    }

    static std::shared_ptr<CacheSetAside> reserve(const std::shared_ptr<const Residence>& residence, std::size_t bytes)
    {
        static std::mutex mutex;
        const std::lock_guard lock(mutex);
        auto& shared = immortal<std::map<void*, std::weak_ptr<CacheSetAside>>>()[residence->context];
        auto setAside = shared.lock();
        if (!setAside)
            shared = setAside = std::make_shared<CacheSetAside>(residence);
        bytes = std::min<std::size_t>(
            bytes, cuda().deviceAttribute(residence->device, CU_DEVICE_ATTRIBUTE_MAX_PERSISTING_L2_CACHE_SIZE));
        if (bytes > setAside->m_current) {
            cuda().check(cuda().cuCtxSetLimit(CU_LIMIT_PERSISTING_L2_CACHE_SIZE, bytes), "set L2 cache aside");
            cuda().cuCtxGetLimit(&setAside->m_current, CU_LIMIT_PERSISTING_L2_CACHE_SIZE);
        }
        return setAside;
    }

private:
    std::shared_ptr<const Residence> m_residence;
    std::size_t m_programs = 0;
    std::size_t m_current = 0;
};

/// A kernel's arguments come one by one, or packed in a buffer.
const void* argumentAt(const CUDA_KERNEL_NODE_PARAMS& launch, std::size_t index, std::size_t offset)
{
    if (launch.kernelParams)
        return launch.kernelParams[index];
    for (void** entry = launch.extra; entry && *entry != CU_LAUNCH_PARAM_END; entry += 2)
        if (*entry == CU_LAUNCH_PARAM_BUFFER_POINTER)
            return static_cast<const char*>(entry[1]) + offset;
    return nullptr;
}

} // namespace

CUdeviceptr cudaWindowBase(NodeId id, CUgraphNode node, const AccessWindow& window)
{
    const auto launch = kernelParameters(node);
    std::size_t offset = 0;
    std::size_t size = 0;
    const auto known = cuda().cuFuncGetParamInfo(launch.func, window.parameter, &offset, &size);
    if (known == CUDA_ERROR_NOT_SUPPORTED)
        throw Error("An access window needs a driver for CUDA 12.4 or later, which can describe parameters.");
    if (known != CUDA_SUCCESS)
        throw Error("The kernel of node {} has no parameter {}.", id, window.parameter);
    CUdeviceptr pointer = 0;
    CUdeviceptr start = 0;
    std::size_t length = 0;
    if (const auto* argument = argumentAt(launch, window.parameter, offset); argument && size == sizeof pointer)
        std::memcpy(&pointer, argument, sizeof pointer);
    if (pointer == 0 || cuda().cuMemGetAddressRange(&start, &length, pointer) != CUDA_SUCCESS)
        throw Error("Parameter {} of node {} does not point to device memory.", window.parameter, id);
    if (const auto room = static_cast<std::int64_t>(start + length - pointer);
        window.offset > room || window.bytes > room - window.offset)
        throw Error("The window runs past its buffer: parameter {} of node {} has {} bytes after it.", window.parameter,
                    id, room);
    return pointer;
}

std::shared_ptr<void> setCacheAside(const std::shared_ptr<const Residence>& residence, std::size_t bytes)
{
    return CacheSetAside::reserve(residence, bytes);
}

} // namespace graphtune
