#include "core/probe/kernel_records.h"

#include "core/drivers/cupti_api.h"

#include <cmath>
#include <mutex>
#include <utility>

namespace graphtune {
namespace {

std::mutex lastKernelMutex;
std::map<Attribute, Value> lastKernel;

std::map<Attribute, Value> attributesOf(const KernelRecord& kernel)
{
    const auto* window = kernel.pAccessPolicyWindow;
    return {
        {Attribute::Carveout,
         kernel.isSharedMemoryCarveoutRequested != 0 ? Value{kernel.sharedMemoryCarveoutRequested} : Value()},
        {Attribute::ClusterPolicy, {kernel.clusterSchedulingPolicy}},
        {Attribute::AccessWindow,
         window ? AccessWindow{0, 0, static_cast<std::int64_t>(window->num_bytes), std::lround(window->hitRatio * 100)}
                      .value()
                : Value()},
    };
}

void CUPTIAPI readBuffer(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer, std::size_t /*size*/,
                         std::size_t filled)
{
    const std::lock_guard lock(lastKernelMutex);
    CUpti_Activity* record = nullptr;
    while (CUPTI(cuptiActivityGetNextRecord)(buffer, filled, &record) == CUPTI_SUCCESS)
        if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
            lastKernel = attributesOf(*reinterpret_cast<const KernelRecord*>(record));
    std::free(buffer);
}

} // namespace

KernelRecords::KernelRecords()
{
    auto result = CUPTI(cuptiActivityRegisterCallbacks)(provideCuptiBuffer, readBuffer);
    // Without this, a record has no access window.
    if (result == CUPTI_SUCCESS)
        result = CUPTI(cuptiActivityEnableLaunchAttributes)(1);
    if (result == CUPTI_SUCCESS)
        result = CUPTI(cuptiActivityEnable)(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    if (result != CUPTI_SUCCESS)
        throw Error("CUPTI refused to record kernels (error {}).", static_cast<int>(result));
}

std::map<Attribute, Value> KernelRecords::takeLast() const
{
    CUPTI(cuptiActivityFlushAll)(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    const std::lock_guard lock(lastKernelMutex);
    return std::exchange(lastKernel, {});
}

} // namespace graphtune
