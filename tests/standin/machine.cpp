// A stand-in for a machine of four GPUs, as CUDA and NVML or as HIP show it. GPUs 0 and 1 are linked, and so are 2
// and 3. The runtimes list them backwards, as a real one may. STANDIN_MACHINE names the faults that it has.

#include <cuda.h>
#include <nvml.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <set>
#include <string_view>
#include <vector>

namespace {

constexpr int gpuCount = 4;
constexpr std::array buses{0x10, 0x11, 0x90, 0x91};
int current = 0;
std::set<std::pair<int, int>> peerAccess;

bool has(const char* fault)
{
    const char* list = std::getenv("STANDIN_MACHINE");
    return list && std::string_view(list).contains(fault);
}

/// The GPUs by ordinal. A mask counts in the runtime's own order.
std::vector<int> visible(const char* variable)
{
    const char* mask = std::getenv(variable);
    std::vector<int> gpus;
    for (const char digit : std::string_view(mask ? mask : "0123"))
        if (digit != ',')
            gpus.push_back(gpuCount - 1 - (digit - '0'));
    return gpus;
}

int cudaGpu(int ordinal)
{
    return visible("CUDA_VISIBLE_DEVICES").at(ordinal);
}
int hipGpu(int ordinal)
{
    return visible("HIP_VISIBLE_DEVICES").at(ordinal);
}
bool areLinked(int a, int b)
{
    return a / 2 == b / 2;
}

void writeAddress(char* text, std::size_t capacity, const char* domain, int gpu)
{
    std::snprintf(text, capacity, "%s:%02X:00.0", domain, buses.at(gpu));
}

/// Rank, access, atomics and array access, each with its own pattern so that a mix-up shows.
int peerAttribute(int which, int from, int to)
{
    const std::array<int, 4> values{areLinked(from, to) ? 0 : 7, areLinked(from, to) || has("all-p2p"), from + to == 1,
                                    from < to};
    return values.at(which);
}

void copyBetween(void* to, int toGpu, const void* from, int fromGpu, std::size_t bytes)
{
    std::memcpy(to, from, bytes);
    if (has("corrupt") && fromGpu == 2 && toGpu == 3 && peerAccess.contains({fromGpu, toGpu}))
        static_cast<char*>(to)[bytes / 2] ^= 1;
}

int setPeerAccess(int peer, bool enabled)
{
    if (peerAttribute(1, current, peer) == 0)
        return 1;
    return (enabled ? peerAccess.insert({current, peer}).second : peerAccess.erase({current, peer}) == 1) ? 0 : 1;
}

// A handle is a GPU's number plus one.
template <typename Handle>
Handle handleOf(int gpu)
{
    return reinterpret_cast<Handle>(static_cast<std::intptr_t>(gpu) + 1);
}
int gpuOf(const void* handle)
{
    return static_cast<int>(reinterpret_cast<std::intptr_t>(handle)) - 1;
}

/// Success is zero in all three interfaces.
template <typename Result = CUresult, typename T>
Result put(T* out, std::type_identity_t<T> value)
{
    *out = value;
    return {};
}

} // namespace

extern "C" {

CUresult cuInit(unsigned)
{
    while (has("hang"))
        ::pause();
    if (has("crash"))
        std::abort();
    return visible("CUDA_VISIBLE_DEVICES").empty() ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count)
{
    return put(count, static_cast<int>(visible("CUDA_VISIBLE_DEVICES").size()));
}
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute, CUdevice)
{
    return put(value, 36);
}
CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device)
{
    return put(context, handleOf<CUcontext>(cudaGpu(device)));
}
CUresult cuCtxSetCurrent(CUcontext context)
{
    return put(&current, gpuOf(context));
}
CUresult cuStreamCreate(CUstream* stream, unsigned)
{
    return put(stream, handleOf<CUstream>(current));
}
CUresult cuStreamSynchronize(CUstream)
{
    return CUDA_SUCCESS;
}
CUresult cuMemAlloc(CUdeviceptr* pointer, size_t bytes)
{
    return put(pointer, reinterpret_cast<CUdeviceptr>(std::calloc(bytes, 1)));
}
CUresult cuMemHostAlloc(void** pointer, size_t bytes, unsigned)
{
    return put(pointer, std::calloc(bytes, 1));
}
CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned)
{
    return static_cast<CUresult>(setPeerAccess(gpuOf(peer), true));
}
CUresult cuCtxDisablePeerAccess(CUcontext peer)
{
    return static_cast<CUresult>(setPeerAccess(gpuOf(peer), false));
}

CUresult cuDeviceGetName(char* name, int capacity, CUdevice)
{
    std::snprintf(name, capacity, "Stand-in (not a GPU)");
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetPCIBusId(char* text, int capacity, CUdevice device)
{
    writeAddress(text, capacity, "0000", cudaGpu(device));
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetP2PAttribute(int* value, CUdevice_P2PAttribute attribute, CUdevice from, CUdevice to)
{
    return attribute < 1 || attribute > 4 ? CUDA_ERROR_INVALID_VALUE
                                          : put(value, peerAttribute(attribute - 1, cudaGpu(from), cudaGpu(to)));
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream)
{
    return cuMemcpyPeerAsync(to, nullptr, from, nullptr, bytes, stream);
}

CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext toContext, CUdeviceptr from, CUcontext fromContext, size_t bytes,
                           CUstream)
{
    copyBetween(reinterpret_cast<void*>(to), gpuOf(toContext), reinterpret_cast<void*>(from), gpuOf(fromContext),
                bytes);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetDevResource(CUdevice, CUdevResource* resource, CUdevResourceType)
{
    return put(&resource->sm.smCount, 36);
}

CUresult cuDevSmResourceSplitByCount(CUdevResource* groups, unsigned* count, const CUdevResource* whole, CUdevResource*,
                                     unsigned, unsigned least)
{
    // The rule from compute capability 9.0 on.
    const unsigned size = (least + 7) / 8 * 8;
    *count = whole->sm.smCount / size;
    for (unsigned group = 0; groups && group < *count; ++group)
        groups[group].sm.smCount = size;
    return CUDA_SUCCESS;
}

nvmlReturn_t nvmlInit_v2()
{
    return NVML_SUCCESS;
}
nvmlReturn_t nvmlDeviceGetCount_v2(unsigned* count)
{
    return put<nvmlReturn_t>(count, gpuCount);
}
nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t* device)
{
    return put<nvmlReturn_t>(device, handleOf<nvmlDevice_t>(static_cast<int>(index)));
}
nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t, char* name, unsigned capacity)
{
    return static_cast<nvmlReturn_t>(cuDeviceGetName(name, static_cast<int>(capacity), 0));
}
nvmlReturn_t nvmlDeviceGetMaxPcieLinkWidth(nvmlDevice_t, unsigned* width)
{
    return put<nvmlReturn_t>(width, 16);
}
nvmlReturn_t nvmlDeviceGetCurrPcieLinkWidth(nvmlDevice_t device, unsigned* width)
{
    return put<nvmlReturn_t>(width, has("narrow") && gpuOf(device) == 1 ? 4 : 16);
}

nvmlReturn_t nvmlDeviceGetPciInfo_v3(nvmlDevice_t device, nvmlPciInfo_t* pci)
{
    writeAddress(pci->busId, sizeof pci->busId, "00000000", gpuOf(device));
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetNvLinkState(nvmlDevice_t, unsigned link, nvmlEnableState_t* state)
{
    return link >= 6 ? NVML_ERROR_INVALID_ARGUMENT
                     : put<nvmlReturn_t>(state, link == 2 || link == 5 ? NVML_FEATURE_DISABLED : NVML_FEATURE_ENABLED);
}

nvmlReturn_t nvmlDeviceGetNvLinkRemotePciInfo_v2(nvmlDevice_t device, unsigned, nvmlPciInfo_t* pci)
{
    return has("switches") ? NVML_ERROR_NOT_SUPPORTED
                           : nvmlDeviceGetPciInfo_v3(handleOf<nvmlDevice_t>(gpuOf(device) ^ 1), pci);
}

nvmlReturn_t nvmlDeviceGetNvLinkRemoteDeviceType(nvmlDevice_t, unsigned, nvmlIntNvLinkDeviceType_t* type)
{
    return put<nvmlReturn_t>(type, has("switches") ? NVML_NVLINK_DEVICE_TYPE_SWITCH : NVML_NVLINK_DEVICE_TYPE_GPU);
}

int hipGetDeviceCount(int* count)
{
    return put<int>(count, static_cast<int>(visible("HIP_VISIBLE_DEVICES").size()));
}
int hipDeviceGetName(char* name, int capacity, int)
{
    return cuDeviceGetName(name, capacity, 0);
}
int hipSetDevice(int device)
{
    return put<int>(&current, hipGpu(device));
}
int hipStreamCreateWithFlags(void** stream, unsigned)
{
    return put<int>(stream, handleOf<void*>(current));
}
int hipStreamSynchronize(void*)
{
    return 0;
}
int hipMalloc(void** pointer, size_t bytes)
{
    return cuMemHostAlloc(pointer, bytes, 0);
}
int hipHostMalloc(void** pointer, size_t bytes, unsigned)
{
    return cuMemHostAlloc(pointer, bytes, 0);
}
int hipDeviceEnablePeerAccess(int peer, unsigned)
{
    return setPeerAccess(hipGpu(peer), true);
}
int hipDeviceDisablePeerAccess(int peer)
{
    return setPeerAccess(hipGpu(peer), false);
}

int hipDeviceGetPCIBusId(char* text, int capacity, int device)
{
    writeAddress(text, capacity, "0000", hipGpu(device));
    return 0;
}

int hipDeviceGetP2PAttribute(int* value, int attribute, int from, int to)
{
    return attribute > 3 ? 1 : put<int>(value, peerAttribute(attribute, hipGpu(from), hipGpu(to)));
}

/// GPUs 1 and 2 have an xGMI link too, so the other pairs are relayed.
int hipExtGetLinkTypeAndHopCount(int from, int to, std::uint32_t* type, std::uint32_t* hops)
{
    *type = 4;
    return from == to ? 1 : put<int>(hops, std::abs(hipGpu(from) - hipGpu(to)));
}

int hipMemcpyAsync(void* to, const void* from, size_t bytes, int, void*)
{
    copyBetween(to, -1, from, -1, bytes);
    return 0;
}

int hipMemcpyPeerAsync(void* to, int toDevice, const void* from, int fromDevice, size_t bytes, void*)
{
    copyBetween(to, hipGpu(toDevice), from, hipGpu(fromDevice), bytes);
    return 0;
}

} // extern "C"
