// A stand-in for the ROCm tracer's activity records, in the same library as the runtime that feeds it.

#include "tests/standin/model.h"

#include <cstring>
#include <utility>

using namespace standin;

namespace {

/// activity_record_t, as words: domain and kind, operation, correlation, begin, end, device, queue, kernel name.
using ActivityWords = std::array<std::uint64_t, 8>;

struct PoolProperties {
    std::array<std::uint64_t, 4> modeSizeAndAllocator;
    void (*deliver)(const char* begin, const char* end, void* argument);
    void* argument;
};

PoolProperties pool;
std::vector<ActivityWords> activity;
void (*launchCallback)(std::uint32_t, std::uint32_t, const void*, void*) = nullptr;
void* launchArgument = nullptr;

} // namespace

extern "C" {

void* roctracer_default_pool_expl(void*)
{
    return std::getenv("STANDIN_PROFILER_BUSY") ? &pool : nullptr;
}

int roctracer_open_pool_expl(const PoolProperties* properties, void** opened)
{
    pool = *properties;
    *opened = &pool;
    return 0;
}

int roctracer_op_code(std::uint32_t domain, const char* name, std::uint32_t* code, std::uint32_t*)
{
    *code = 1;
    return domain == 3 && std::strcmp(name, "hipGraphLaunch") == 0 ? 0 : -3;
}

int roctracer_enable_op_callback(std::uint32_t, std::uint32_t, decltype(launchCallback) callback, void* argument)
{
    LOCKED;
    launchCallback = callback;
    launchArgument = argument;
    driver().launchObserver = [](std::uint64_t correlation) { launchCallback(3, 1, &correlation, launchArgument); };
    return 0;
}

int roctracer_disable_op_callback(std::uint32_t, std::uint32_t)
{
    LOCKED;
    driver().launchObserver = nullptr;
    return 0;
}

int roctracer_enable_domain_activity_expl(std::uint32_t domain, void*)
{
    LOCKED;
    driver().kernelObserver = [](const KernelRun& run) {
        activity.push_back({2, 0, run.correlation, run.start, run.end, 0, 0,
                            reinterpret_cast<std::uint64_t>(run.node.parameters.kernel.func->name.c_str())});
    };
    return domain == 2 ? 0 : -2;
}

int roctracer_disable_domain_activity(std::uint32_t)
{
    LOCKED;
    driver().kernelObserver = nullptr;
    return 0;
}

int roctracer_flush_activity_expl(void*)
{
    LOCKED;
    const auto records = std::exchange(activity, {});
    pool.deliver(reinterpret_cast<const char*>(records.data()),
                 reinterpret_cast<const char*>(records.data() + records.size()), pool.argument);
    return 0;
}

} // extern "C"
