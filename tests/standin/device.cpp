// Devices, contexts, memory and modules.

#include "tests/standin/model.h"

#include <cstring>

using namespace standin;

namespace {

thread_local std::vector<CUcontext> contextStack;

constexpr std::size_t mebibyte = 1 << 20;

CUresult giveText(char* out, int capacity, const char* text)
{
    std::snprintf(out, capacity, "%s", text);
    return CUDA_SUCCESS;
}

} // namespace

Driver& standin::driver()
{
    static auto* const instance = [] {
        // So that a forked child finds the model whole.
        ::pthread_atfork([] { driver().mutex.lock(); }, [] { driver().mutex.unlock(); },
                         [] { ::unsetenv("STANDIN_LOG"), std::construct_at(&driver().mutex); });
        return new Driver;
    }();
    return *instance;
}

void standin::noteUse(CUfunction function)
{
    if (function->isUnloaded)
        log("violation: a kernel was asked about after its module was unloaded");
}

CUcontext standin::currentContext()
{
    return contextStack.empty() || !driver().context.active ? nullptr : contextStack.back();
}

extern "C" {

CUresult cuInit(unsigned)
{
    return CUDA_SUCCESS;
}
CUresult cuDriverGetVersion(int* version)
{
    MAY_FAIL;
    return give(version, CUDA_VERSION);
}
CUresult cuDeviceGetCount(int* count)
{
    return give(count, fails("two-devices") ? 2 : 1);
}
CUresult cuDeviceGet(CUdevice* device, int ordinal)
{
    return give(device, 0, ordinal == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE);
}
CUresult cuDeviceGetName(char* name, int capacity, CUdevice)
{
    MAY_FAIL;
    return giveText(name, capacity, "Stand-in (not a GPU)");
}
CUresult cuDeviceGetPCIBusId(char* id, int capacity, CUdevice device)
{
    MAY_FAIL;
    return giveText(id, capacity, device == 0 ? "0000:FE:00.0" : "0000:FF:00.0");
}
CUresult cuDeviceGetByPCIBusId(CUdevice* device, const char*)
{
    return give(device, 0);
}

CUresult cuGetErrorName(CUresult error, const char** name)
{
    MAY_FAIL;
    return give(name, error == CUDA_ERROR_OUT_OF_MEMORY ? "CUDA_ERROR_OUT_OF_MEMORY" : "CUDA_ERROR");
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice)
{
    MAY_FAIL;
    static const auto& values = *new std::map<CUdevice_attribute, int>{
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 9},
        {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 4},
        {CU_DEVICE_ATTRIBUTE_WARP_SIZE, 32},
        {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 2048},
        {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1024},
        {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, 65536},
        {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK, 65536},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 228 << 10},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, 48 << 10},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 227 << 10},
        {CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK, 1 << 10},
        {CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH, 1},
        {CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH, 1},
        {CU_DEVICE_ATTRIBUTE_MEM_SYNC_DOMAIN_COUNT, 4},
        {CU_DEVICE_ATTRIBUTE_MAX_PERSISTING_L2_CACHE_SIZE, 8 * mebibyte},
        {CU_DEVICE_ATTRIBUTE_MAX_ACCESS_POLICY_WINDOW_SIZE, 16 * mebibyte},
    };
    return give(value, values.contains(attribute) ? values.at(attribute) : 0);
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice)
{
    LOCKED;
    ++driver().context.references;
    driver().context.active = true;
    return give(context, &driver().context);
}

CUresult cuDevicePrimaryCtxReset(CUdevice)
{
    LOCKED;
    driver().context.active = false;
    ++driver().context.generation;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device)
{
    LOCKED;
    return --driver().context.references == 0 ? cuDevicePrimaryCtxReset(device) : CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice, unsigned* flags, int* active)
{
    MAY_FAIL;
    *flags = 0;
    return give(active, driver().context.active ? 1 : 0);
}

CUresult cuCtxGetCurrent(CUcontext* context)
{
    MAY_FAIL;
    return give(context, currentContext());
}
CUresult cuCtxGetDevice(CUdevice* device)
{
    MAY_FAIL;
    return give(device, 0, needsContext());
}

CUresult cuCtxSetCurrent(CUcontext context)
{
    contextStack = {context};
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context)
{
    MAY_FAIL;
    contextStack.push_back(context);
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext* context)
{
    MAY_FAIL;
    if (contextStack.empty())
        return CUDA_ERROR_INVALID_CONTEXT;
    *context = contextStack.back();
    contextStack.pop_back();
    return CUDA_SUCCESS;
}

CUresult cuCtxGetStreamPriorityRange(int* least, int* greatest)
{
    MAY_FAIL;
    *least = 0;
    return give(greatest, -5, needsContext());
}

CUresult cuCtxGetLimit(size_t* value, CUlimit)
{
    MAY_FAIL;
    return give(value, driver().context.persistingLimit, needsContext());
}

CUresult cuCtxSetLimit(CUlimit, size_t value)
{
    MAY_FAIL;
    log("limit " + std::to_string(value));
    return give(&driver().context.persistingLimit, value, needsContext());
}

CUresult cuCtxResetPersistingL2Cache()
{
    MAY_FAIL;
    log("reset-l2");
    return needsContext();
}

CUresult cuMemGetInfo(size_t* free, size_t* total)
{
    MAY_FAIL;
    *total = 4096 * mebibyte;
    return give(free, fails("memory-full") ? mebibyte : *total, needsContext());
}

CUresult cuMemAlloc(CUdeviceptr* pointer, size_t bytes)
{
    LOCKED;
    log("allocate " + std::to_string(bytes));
    *pointer = reinterpret_cast<CUdeviceptr>(std::calloc(bytes, 1));
    driver().allocations[*pointer] = bytes;
    return needsContext();
}

CUresult cuMemGetAddressRange(CUdeviceptr* start, size_t* size, CUdeviceptr pointer)
{
    MAY_FAIL;
    LOCKED;
    for (const auto& [base, bytes] : driver().allocations) {
        if (pointer >= base && pointer < base + bytes) {
            *start = base;
            return give(size, bytes);
        }
    }
    return CUDA_ERROR_NOT_FOUND;
}

/// Asked to, it puts everything past an allocation's first 4 KiB on a second device.
CUresult cuPointerGetAttribute(void* value, CUpointer_attribute attribute, CUdeviceptr pointer)
{
    MAY_FAIL;
    CUdeviceptr start = 0;
    size_t size = 0;
    const auto status = cuMemGetAddressRange(&start, &size, pointer);
    const int ordinal = fails("two-devices") && pointer - start >= 4096 ? 1 : 0;
    return give(static_cast<int*>(value),
                attribute == CU_POINTER_ATTRIBUTE_MEMORY_TYPE ? int{CU_MEMORYTYPE_DEVICE} : ordinal, status);
}

CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t bytes)
{
    std::memcpy(to, reinterpret_cast<void*>(from), bytes);
    return needsContext();
}

CUresult cuMemsetD32Async(CUdeviceptr start, unsigned value, size_t count, CUstream)
{
    std::fill_n(reinterpret_cast<unsigned*>(start), count, value);
    return needsContext();
}

CUresult cuModuleLoadData(CUmodule* module, const void* image)
{
    return give(module, new CUmod_st{static_cast<const char*>(image), {}}, needsContext());
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name)
{
    const auto& ptx = module->ptx;
    const auto entry = ptx.find(std::string(".entry ") + name + "(");
    if (entry == std::string::npos)
        return CUDA_ERROR_NOT_FOUND;
    CUfunc_st found{name, {}};
    constexpr std::string_view marker = ".param .u";
    for (auto at = ptx.find(marker, entry); at < ptx.find(')', entry); at = ptx.find(marker, at + 1))
        found.parameterSizes.push_back(ptx[at + marker.size()] == '6' ? 8 : 4);
    return give(function, &module->functions.try_emplace(name, found).first->second);
}

CUresult cuModuleUnload(CUmodule module)
{
    for (auto& [name, function] : module->functions)
        function.isUnloaded = true;
    return CUDA_SUCCESS;
}

CUresult cuGreenCtxCreate(CUgreenCtx* green, CUdevResourceDesc, CUdevice, unsigned)
{
    static CUctx_st context;
    return give(green, reinterpret_cast<CUgreenCtx>(&context));
}

CUresult cuCtxFromGreenCtx(CUcontext* context, CUgreenCtx green)
{
    return give(context, reinterpret_cast<CUcontext>(green));
}

CUresult cuKernelGetFunction(CUfunction* function, CUkernel kernel)
{
    return give(function, reinterpret_cast<CUfunction>(kernel));
}

CUresult cuFuncGetName(const char** name, CUfunction function)
{
    MAY_FAIL;
    noteUse(function);
    return give(name, function->name.c_str());
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function)
{
    MAY_FAIL;
    noteUse(function);
    return give(value, attribute == CU_FUNC_ATTRIBUTE_NUM_REGS ? 16 : 0);
}

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t* offset, size_t* size)
{
    MAY_FAIL;
    if (index >= function->parameterSizes.size())
        return CUDA_ERROR_INVALID_VALUE;
    *offset = index * 8;
    return give(size, function->parameterSizes[index]);
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction, int threads, size_t)
{
    MAY_FAIL;
    return give(blocks, std::min(32, 2048 / threads));
}

} // extern "C"
