#include "core/probe/kernel_records.h"

#include "core/base/text.h"
#include "core/drivers/library.h"

#include <cupti.h>

#include <cmath>
#include <mutex>
#include <utility>

namespace graphtune {
namespace {

/// CUPTI 12.0's record. Later versions only add fields to its end.
using KernelRecord = CUpti_ActivityKernel9;

std::mutex lastKernelMutex;
std::map<Attribute, Value> lastKernel;

const Library& cupti()
{
    static const Library library = [] {
        const auto home = environmentValue("CUDA_HOME");
        std::vector<std::string> names;
        for (const auto& folder :
             std::vector<std::string>{"", home + "/lib64/", home + "/extras/CUPTI/lib64/", "/usr/local/cuda/lib64/",
                                      "/usr/local/cuda/extras/CUPTI/lib64/", std::string(GRAPHTUNE_CUPTI_FOLDER) + "/"})
            names.insert(names.end(), {folder + "libcupti.so.13", folder + "libcupti.so.12"});
        return Library(names);
    }();
    if (!library)
        throw Error("CUPTI was not found; put libcupti.so.13 or libcupti.so.12 on LD_LIBRARY_PATH.");
    return library;
}

#define CUPTI(name) GRAPHTUNE_FROM(cupti(), name)

std::map<Attribute, Value> attributesOf(const KernelRecord& kernel)
{
    const auto* window = kernel.pAccessPolicyWindow;
    return {
        {Attribute::Carveout,
         kernel.isSharedMemoryCarveoutRequested != 0 ? Value{kernel.sharedMemoryCarveoutRequested} : Value()},
        {Attribute::ClusterDimension, {kernel.clusterX, kernel.clusterY, kernel.clusterZ}},
        {Attribute::ClusterPolicy, {kernel.clusterSchedulingPolicy}},
        {Attribute::Cooperative, {kernel.launchType == CUPTI_ACTIVITY_LAUNCH_TYPE_COOPERATIVE_SINGLE_DEVICE ? 1 : 0}},
        {Attribute::AccessWindow,
         window ? AccessWindow{0, 0, static_cast<std::int64_t>(window->num_bytes), std::lround(window->hitRatio * 100)}
                      .value()
                : Value()},
    };
}

void CUPTIAPI provideBuffer(std::uint8_t** buffer, std::size_t* size, std::size_t* maxRecords)
{
    constexpr std::size_t bytes = 1 << 20;
    *buffer = static_cast<std::uint8_t*>(std::calloc(bytes, 1));
    *size = *buffer ? bytes : 0;
    *maxRecords = 0;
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
    auto result = CUPTI(cuptiActivityRegisterCallbacks)(provideBuffer, readBuffer);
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
