// A stand-in for CUPTI's kernel records, fed by the stand-in driver.

#include "tests/standin/model.h"

#include <cupti.h>

#include <cstring>
#include <deque>
#include <thread>
#include <utility>

using namespace standin;

namespace {

CUpti_BuffersCallbackRequestFunc requestBuffer = nullptr;
CUpti_BuffersCallbackCompleteFunc completeBuffer = nullptr;
uint8_t* buffer = nullptr;
size_t bufferSize = 0;
std::vector<CUpti_ActivityKernel9> records;
std::deque<CUaccessPolicyWindow> windows;
bool withLaunchAttributes = false;

CUpti_CallbackFunc subscriber = nullptr;
void* subscriberData = nullptr;

bool isBusy()
{
    return std::getenv("STANDIN_PROFILER_BUSY") != nullptr;
}

void wantBuffer()
{
    if (size_t most = 0; !buffer)
        requestBuffer(&buffer, &bufferSize, &most);
}

void observe(const KernelRun& run)
{
    wantBuffer();
    auto& record = records.emplace_back();
    record.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
    record.name = run.node.parameters.kernel.func->name.c_str();
    record.correlationId = run.correlation;
    record.start = run.start;
    record.end = run.end;
    record.graphNodeId = std::uint64_t{7} << 32 | run.node.position;
    // CUPTI 13 has the carveout of a graph's kernel, but not that of a plain launch.
    for (const auto& [id, value] : run.node.attributes) {
        if (id == CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT && run.node.owner) {
            record.isSharedMemoryCarveoutRequested = 1;
            record.sharedMemoryCarveoutRequested = value.sharedMemCarveout;
        } else if (id == CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE) {
            record.clusterSchedulingPolicy = value.clusterSchedulingPolicyPreference;
        } else if (id == CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW && withLaunchAttributes) {
            record.pAccessPolicyWindow = &windows.emplace_back(value.accessPolicyWindow);
        }
    }
}

} // namespace

extern "C" {

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete)
{
    requestBuffer = request;
    completeBuffer = complete;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind)
{
    LOCKED;
    if (isBusy())
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    driver().kernelObserver = observe;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnableLaunchAttributes(uint8_t enable)
{
    withLaunchAttributes = enable != 0;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind)
{
    LOCKED;
    if (isBusy())
        log("violation: another profiler's records were turned off");
    driver().kernelObserver = nullptr;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* handle, CUpti_CallbackFunc callback, void* data)
{
    static std::once_flag started;
    std::call_once(started, [] {
        driver().profilerIsStarting = true;
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
        driver().profilerIsStarting = false;
    });
    LOCKED;
    if (isBusy() || subscriber)
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    log("subscribe");
    subscriber = callback;
    subscriberData = data;
    *handle = reinterpret_cast<CUpti_SubscriberHandle>(&subscriber);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t, CUpti_SubscriberHandle, CUpti_CallbackDomain, CUpti_CallbackId)
{
    LOCKED;
    driver().launchObserver = [](std::uint64_t correlation) {
        CUpti_CallbackData call{};
        call.correlationId = correlation;
        subscriber(subscriberData, CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch, &call);
    };
    return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle)
{
    LOCKED;
    log(buffer ? "violation: a buffer was left for the next profiler" : "let go");
    subscriber = nullptr;
    driver().launchObserver = nullptr;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t)
{
    LOCKED;
    if (buffer && !records.empty()) {
        const auto filled = std::min(bufferSize / sizeof records[0], records.size()) * sizeof records[0];
        std::copy_n(reinterpret_cast<const uint8_t*>(records.data()), filled, buffer);
        completeBuffer(nullptr, 0, std::exchange(buffer, nullptr), bufferSize, filled);
    }
    records.clear();
    // As the real one does while launches are running.
    wantBuffer();
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t* first, size_t filled, CUpti_Activity** record)
{
    auto* next = *record ? reinterpret_cast<uint8_t*>(*record) + sizeof records[0] : first;
    if (next >= first + filled)
        return CUPTI_ERROR_MAX_LIMIT_REACHED;
    *record = reinterpret_cast<CUpti_Activity*>(next);
    return CUPTI_SUCCESS;
}

} // extern "C"
