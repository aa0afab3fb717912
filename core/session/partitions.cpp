#include "core/session/partitions.h"

#include "core/base/text.h"

#include <algorithm>

namespace graphtune {
namespace {

using namespace std::chrono_literals;

constexpr auto driverPatience = 30s;

std::vector<double> busiestGraphsTimes(const Capture& capture)
{
    std::vector<double> busiest;
    double mostTime = 0;
    for (const auto& graph : capture.graphs()) {
        if (const double time = graph.medianTime().value_or(0) * static_cast<double>(graph.launches); time > mostTime) {
            mostTime = time;
            busiest = graph.originalTimes();
        }
    }
    return busiest;
}

std::vector<double> timeProgram(const SessionOptions& options, std::size_t launches, Progress& progress)
{
    Session session(options, &progress);
    Capture capture;
    std::vector<double> times;
    std::string problem;
    bool stopping = false;
    while (!capture.ending()) {
        const auto news = session.takeNews(50ms);
        for (const auto& record : news.records)
            capture.add(record);
        problem = news.problems.empty() ? problem : news.problems[0];
        if (stopping)
            continue;
        times = busiestGraphsTimes(capture);
        stopping = times.size() >= launches || progress.cancelled() || !problem.empty();
        if (stopping)
            session.stop();
    }
    if (progress.cancelled())
        throw Cancelled();
    problem = problem.empty() ? capture.endingProblem() : problem;
    if (!problem.empty() || times.empty())
        throw Error("{}", problem.empty() ? "The program launched its graph only once, and a first launch is not timed."
                                          : problem);
    return times;
}

} // namespace

DeviceList splittableDevices(const std::string& host, Progress& progress)
{
    DeviceList list;
    for (const auto backend : {Backend::Cuda, Backend::OpenCl}) {
        try {
            std::ranges::move(runHelper({.arguments = {"devices-" + lowered(backendName(backend))},
                                         .patience = driverPatience,
                                         .host = host},
                                        progress)
                                  .devices,
                              std::back_inserter(list.devices));
        } catch (const Error& error) {
            list.problems.push_back(fmt::format("The {} probe gave no answer. {}", backendName(backend), error.what()));
        }
    }
    return list;
}

Value previewSplit(const std::string& host, const SplittableDevice& device, const Split& split, Progress& progress)
{
    return runHelper({.arguments = {"split-" + lowered(backendName(device.backend)),
                                    encode(SubDeviceChoice{device.ordinal, split, 0})},
                      .patience = driverPatience,
                      .host = host},
                     progress)
        .parts;
}

void confineTo(SessionOptions& options, const SplittableDevice& device, const Split& split, std::size_t part,
               std::int64_t computeUnits)
{
    if (!traitsOf(device.backend).runsOnParts)
        throw Error("Only an OpenCL program can be run on a part of a device.");
    options.process.environment[subDeviceVariable] = encode(SubDeviceChoice{device.ordinal, split, part});
    options.expectedComputeUnits = computeUnits;
}

std::vector<ScalingPoint> measureScaling(const SplittableDevice& device, const SessionOptions& program,
                                         std::size_t launches, Progress& progress)
{
    const auto mode =
        std::ranges::count(device.modes, SplitMode::ByCounts) > 0 ? SplitMode::ByCounts : SplitMode::Equally;
    Value sizes;
    for (std::int64_t size = 1; size < device.computeUnits; size *= 2)
        sizes.push_back(size);
    sizes.push_back(device.computeUnits);
    std::vector<ScalingPoint> points;
    for (const auto size : sizes) {
        progress.report(static_cast<double>(points.size()) / static_cast<double>(sizes.size()));
        SessionOptions options{
            .process = program.process, .editable = false, .collectOutput = true, .host = program.host};
        confineTo(options, device, parseSplit(device, mode, std::to_string(size)), 0, size);
        const auto times = timeProgram(options, launches, progress);
        points.push_back({size, times.size(), quantile(times, 0.5), {quantile(times, 0.25), quantile(times, 0.75)}});
    }
    return points;
}

} // namespace graphtune
