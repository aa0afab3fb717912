// Devices, contexts, memory, modules, streams and events.

#include "tests/standin/model.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>

using namespace standin;

namespace {

thread_local std::vector<CUcontext> contextStack;
thread_local CUstreamCaptureMode captureMode = CU_STREAM_CAPTURE_MODE_GLOBAL;
thread_local CUstream_st perThreadStream;

constexpr std::size_t mebibyte = 1 << 20;

/// On a real driver, such a call can crash.
CUresult checked(CUevent event)
{
    if (event && event->generation != driver().context.generation) {
        log("violation: an event was used after its context was destroyed");
        return CUDA_ERROR_CONTEXT_IS_DESTROYED;
    }
    return event ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

CUresult needsContext()
{
    return currentContext() ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

template <typename T>
CUresult give(T* out, std::type_identity_t<T> value, CUresult status = CUDA_SUCCESS)
{
    if (status == CUDA_SUCCESS)
        *out = value;
    return status;
}

CUresult giveText(char* out, int capacity, const char* text)
{
    std::snprintf(out, capacity, "%s", text);
    return CUDA_SUCCESS;
}

} // namespace

void Timeline::join(const Timeline& other)
{
    microseconds = std::max(microseconds, other.microseconds);
    for (const auto& [stream, launch] : other.latestByStream)
        latestByStream[stream] = std::max(latestByStream[stream], launch);
}

Driver& standin::driver()
{
    static auto* const instance = new Driver;
    return *instance;
}

CUcontext standin::currentContext()
{
    return contextStack.empty() || !driver().context.active ? nullptr : contextStack.back();
}

CUstream standin::resolve(CUstream stream, bool perThread)
{
    if (stream == CU_STREAM_PER_THREAD || (!stream && perThread))
        return &perThreadStream;
    return !stream || stream == CU_STREAM_LEGACY ? &driver().defaultStream : stream;
}

void standin::log(const std::string& line)
{
    const char* path = std::getenv("STANDIN_LOG");
    // The calibration shares the program's environment, and is not what the tests look at.
    if (!path || std::string_view(program_invocation_short_name) == "graphtune-probe")
        return;
    static const int file = ::open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    std::ignore = ::write(file, (line + "\n").data(), line.size() + 1);
}

bool standin::fails(const char* what)
{
    const char* list = std::getenv("STANDIN_FAIL");
    return list && std::string_view(list).contains(what);
}

void standin::noteUnsafeCall(const char* name)
{
    if (driver().streamsCapturing > 0 && captureMode != CU_STREAM_CAPTURE_MODE_RELAXED)
        log(std::string("violation: a stream capture was broken by ") + name);
}

extern "C" {

__attribute__((visibility("default"))) void standinObserveKernels(void (*observer)(const Attributes&))
{
    driver().kernelObserver = observer;
}

CUresult cuInit(unsigned)
{
    return CUDA_SUCCESS;
}
CUresult cuDriverGetVersion(int* version)
{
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
    return giveText(name, capacity, "Stand-in (not a GPU)");
}
CUresult cuDeviceGetPCIBusId(char* id, int capacity, CUdevice device)
{
    return giveText(id, capacity, device == 0 ? "0000:FE:00.0" : "0000:FF:00.0");
}
CUresult cuDeviceGetByPCIBusId(CUdevice* device, const char*)
{
    return give(device, 0);
}

CUresult cuGetErrorName(CUresult error, const char** name)
{
    return give(name, error == CUDA_ERROR_OUT_OF_MEMORY ? "CUDA_ERROR_OUT_OF_MEMORY" : "CUDA_ERROR");
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice)
{
    const std::map<CUdevice_attribute, int> values{
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 9},
        {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 4},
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
    *flags = 0;
    return give(active, driver().context.active ? 1 : 0);
}

CUresult cuCtxGetCurrent(CUcontext* context)
{
    return give(context, currentContext());
}
CUresult cuCtxGetDevice(CUdevice* device)
{
    return give(device, 0, needsContext());
}

CUresult cuCtxSetCurrent(CUcontext context)
{
    contextStack = {context};
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context)
{
    contextStack.push_back(context);
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext* context)
{
    if (contextStack.empty())
        return CUDA_ERROR_INVALID_CONTEXT;
    *context = contextStack.back();
    contextStack.pop_back();
    return CUDA_SUCCESS;
}

CUresult cuCtxGetStreamPriorityRange(int* least, int* greatest)
{
    *least = 0;
    return give(greatest, -5, needsContext());
}

CUresult cuCtxGetLimit(size_t* value, CUlimit)
{
    return give(value, driver().context.persistingLimit, needsContext());
}

CUresult cuCtxSetLimit(CUlimit, size_t value)
{
    log("limit " + std::to_string(value));
    return give(&driver().context.persistingLimit, value, needsContext());
}

CUresult cuCtxResetPersistingL2Cache()
{
    log("reset-l2");
    return needsContext();
}

CUresult cuMemGetInfo(size_t* free, size_t* total)
{
    *total = 4096 * mebibyte;
    return give(free, fails("memory-full") ? mebibyte : *total, needsContext());
}

CUresult cuMemAlloc(CUdeviceptr* pointer, size_t bytes)
{
    LOCKED;
    *pointer = reinterpret_cast<CUdeviceptr>(std::calloc(bytes, 1));
    driver().allocations[*pointer] = bytes;
    return needsContext();
}

CUresult cuMemGetAddressRange(CUdeviceptr* start, size_t* size, CUdeviceptr pointer)
{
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

CUresult cuFuncGetName(const char** name, CUfunction function)
{
    return give(name, function->name.c_str());
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction)
{
    return give(value, attribute == CU_FUNC_ATTRIBUTE_NUM_REGS ? 16 : 0);
}

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t* offset, size_t* size)
{
    if (index >= function->parameterSizes.size())
        return CUDA_ERROR_INVALID_VALUE;
    *offset = index * 8;
    return give(size, function->parameterSizes[index]);
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction, int threads, size_t)
{
    return give(blocks, std::min(32, 2048 / threads));
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags)
{
    return cuStreamCreateWithPriority(stream, flags, 0);
}
CUresult cuStreamCreateWithPriority(CUstream* stream, unsigned, int priority)
{
    return give(stream, new CUstream_st{priority, false, {}}, needsContext());
}
CUresult cuStreamGetPriority(CUstream stream, int* priority)
{
    return give(priority, resolve(stream)->priority);
}
CUresult cuStreamGetCtx(CUstream, CUcontext* context)
{
    return give(context, &driver().context);
}
CUresult cuStreamSynchronize(CUstream)
{
    return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode)
{
    LOCKED;
    ++driver().streamsCapturing;
    return give(&resolve(stream)->capturing, true);
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph)
{
    LOCKED;
    --driver().streamsCapturing;
    resolve(stream)->capturing = false;
    return give(graph, new CUgraph_st);
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status)
{
    return give(status, resolve(stream)->capturing ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE);
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode)
{
    std::swap(*mode, captureMode);
    return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent* event, unsigned)
{
    if (fails("events"))
        return CUDA_ERROR_OUT_OF_MEMORY;
    return give(event, new CUevent_st{driver().context.generation, false, {}}, needsContext());
}

CUresult cuEventDestroy(CUevent event)
{
    LOCKED;
    const auto status = checked(event);
    delete event;
    return status;
}

CUresult cuEventRecord(CUevent event, CUstream stream)
{
    LOCKED;
    if (resolve(stream)->capturing)
        log("violation: an event was recorded into a capture");
    const auto status = checked(event);
    if (status == CUDA_SUCCESS)
        *event = {event->generation, true, resolve(stream)->timeline};
    return status;
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned)
{
    LOCKED;
    const auto status = checked(event);
    if (status == CUDA_SUCCESS)
        resolve(stream)->timeline.join(event->timeline);
    return status;
}

CUresult cuEventQuery(CUevent event)
{
    LOCKED;
    noteUnsafeCall("cuEventQuery");
    return checked(event);
}

CUresult cuEventSynchronize(CUevent event)
{
    return cuEventQuery(event);
}

#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end)
{
    LOCKED;
    if (const auto status = cuEventQuery(start); status != CUDA_SUCCESS || !start->recorded || !end->recorded)
        return CUDA_ERROR_INVALID_HANDLE;
    return give(milliseconds, static_cast<float>((end->timeline.microseconds - start->timeline.microseconds) / 1000));
}

} // extern "C"
