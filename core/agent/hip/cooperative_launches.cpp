#include "core/agent/hip/cooperative_launches.h"

#include "core/drivers/hip_api.h"

#include <unordered_set>

namespace graphtune {
namespace {

struct CooperativeKernels {
    LightMutex mutex;
    std::unordered_set<std::uintptr_t> functions;
};

void rememberCooperative(std::uintptr_t function)
{
    auto& known = immortal<CooperativeKernels>();
    const std::lock_guard lock(known.mutex);
    known.functions.insert(function);
}

} // namespace

void noteCooperativeLaunch(const CallWords& call)
{
    rememberCooperative(call[0]);
}

void noteConfiguredLaunch(const CallWords& call)
{
    const auto& launch = *reinterpret_cast<const hip::LaunchConfiguration*>(call[0]);
    for (const auto& attribute : std::span(launch.attributes, launch.attributes ? launch.attributeCount : 0))
        if (attribute.id == hip::cooperativeAttribute && attribute.value[0] != 0)
            rememberCooperative(call[1]);
}

bool isLaunchedCooperatively(const void* function)
{
    auto& known = immortal<CooperativeKernels>();
    const std::lock_guard lock(known.mutex);
    return known.functions.contains(reinterpret_cast<std::uintptr_t>(function));
}

} // namespace graphtune
