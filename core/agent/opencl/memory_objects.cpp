#include "core/agent/opencl/memory_objects.h"

#include "core/agent/agent.h"
#include "core/agent/guard.h"
#include "core/agent/opencl/platform.h"

#include <unordered_map>
#include <unordered_set>

namespace graphtune {
namespace {

struct MadeObjects {
    std::mutex mutex;
    std::unordered_set<const void*> memories;
    std::unordered_map<const void*, rehearsal::SamplerMode> samplers; ///< The driver does not tell of their end.
};

/// A handle that is missed here reaches the rehearsal as a plain number, which then fails.
void withObjects(auto use)
{
    auto& objects = immortal<MadeObjects>();
    if (Agent::isForkedChild())
        return;
    const std::lock_guard lock(objects.mutex);
    guarded([&] { use(objects); });
}

void CL_CALLBACK forgetMemory(cl_mem memory, void* /*data*/)
{
    withObjects([&](MadeObjects& objects) { objects.memories.erase(memory); });
}

cl_mem remembered(cl_mem memory)
{
    if (memory && cl().clSetMemObjectDestructorCallback(memory, forgetMemory, nullptr) == CL_SUCCESS)
        withObjects([&](MadeObjects& objects) { objects.memories.insert(memory); });
    return memory;
}

cl_sampler remembered(cl_sampler sampler)
{
    if (!sampler)
        return nullptr;
    const auto ask = [&](cl_sampler_info name) { return infoValue<cl_uint>(cl().clGetSamplerInfo, sampler, name); };
    const rehearsal::SamplerMode mode{ask(CL_SAMPLER_NORMALIZED_COORDS), ask(CL_SAMPLER_ADDRESSING_MODE),
                                      ask(CL_SAMPLER_FILTER_MODE)};
    withObjects([&](MadeObjects& objects) { objects.samplers[sampler] = mode; });
    return sampler;
}

template <auto... Makers>
void rememberResultsOf(OpenClApi& layer)
{
    ((layer.*Makers = [](auto... arguments) { return remembered((cl().*Makers)(arguments...)); }), ...);
}

} // namespace

void installMemoryObjects(OpenClApi& layer)
{
    using Api = OpenClApi;
    rememberResultsOf<&Api::clCreateBuffer, &Api::clCreateBufferWithProperties, &Api::clCreateSubBuffer,
                      &Api::clCreateImage, &Api::clCreateImageWithProperties, &Api::clCreateImage2D,
                      &Api::clCreateImage3D, &Api::clCreateSampler, &Api::clCreateSamplerWithProperties>(layer);
}

bool isMemoryObject(const void* handle)
{
    bool known = false;
    withObjects([&](const MadeObjects& objects) { known = objects.memories.contains(handle); });
    return known;
}

std::optional<rehearsal::SamplerMode> samplerModeOf(const void* handle)
{
    std::optional<rehearsal::SamplerMode> mode;
    withObjects([&](const MadeObjects& objects) {
        if (const auto found = objects.samplers.find(handle); found != objects.samplers.end())
            mode = found->second;
    });
    return mode;
}

} // namespace graphtune
