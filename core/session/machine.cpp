#include "core/session/machine.h"

#include "core/model/topology/assemble.h"
#include "core/session/remote/ssh_link.h"

#include <algorithm>
#include <future>

namespace graphtune {
namespace {

struct Step {
    const char* name;
    HelperCall call;
    Vendor vendor;
};

/// The bus lists GPUs that a container or a mask keeps from the runtime.
void hideUnseen(Topology& topology, const Topology& runtime, Vendor vendor)
{
    for (auto& gpu : topology.gpus)
        gpu.hidden |= gpu.vendor == vendor && vendor != Vendor::Unknown && !runtime.sources.empty() &&
                      !runtime.gpuAt(gpu.place.address);
}

} // namespace

Topology probeMachine(const MachineProbe& probe, Progress& progress)
{
    if (!probe.host.empty())
        return askRemotely(probe.host, SurveyJob{probe.measure, probe.patience.count()}, progress).topology;
    const auto links = [&](const char* job, double from, double to) {
        return HelperCall{
            {job, probe.measure ? "measure" : "list"}, probe.patience, probe.environment, "graphtune-probe", from, to};
    };
    std::vector<Step> steps{{"hwloc", {{}, probe.patience, probe.environment, "graphtune-probe-bus"}, Vendor::Unknown},
                            {"CUDA", links("links-cuda", 0, 0.45), Vendor::Nvidia},
                            {"HIP", links("links-hip", 0.45, 0.9), Vendor::Amd}};
    if (probe.withOpenCl)
        steps.push_back({"OpenCL", links("links-opencl", 0.9, 1), Vendor::Unknown});

    // Measurements would disturb each other, so only listings run side by side.
    std::vector<std::future<ProbeResult>> results;
    for (auto& step : steps) {
        if (!probe.measure)
            step.call.progressFrom = step.call.progressTo = 0;
        results.push_back(std::async(probe.measure ? std::launch::deferred : std::launch::async, runHelper, step.call,
                                     std::ref(progress)));
    }
    Topology topology;
    for (std::size_t at = 0; at < steps.size(); ++at) {
        try {
            const auto found = results[at].get().topology;
            hideUnseen(topology, found, steps[at].vendor);
            merge(topology, found, true);
        } catch (const std::exception& error) {
            topology.note(Reason(Cause::ProbeFailed, steps[at].name).because(Reason::of(error)));
        }
    }
    complete(topology);
    return topology;
}

} // namespace graphtune
