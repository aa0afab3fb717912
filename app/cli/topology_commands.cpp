#include "app/cli/caught_signals.h"
#include "app/cli/program_run.h"
#include "app/cli/topology_report.h"
#include "core/base/text.h"
#include "core/formats/open_file.h"
#include "core/session/machine.h"
#include "core/topology/diagram/diagram.h"

#include <future>

namespace graphtune {
namespace {

/// Runs `work` with its progress on a terminal. Ctrl-C cancels it, so that no child process is left behind.
auto withProgress(const char* title, auto work)
{
    CaughtSignals signals;
    ShownProgress progress(title);
    auto result = std::async(std::launch::async, [&] { return work(progress); });
    for (bool isReady = false; !isReady;) {
        isReady = result.wait_for(std::chrono::milliseconds(50)) == std::future_status::ready;
        if (const auto caught = signals.take(); !caught.empty()) {
            progress.cancel();
            throw Interrupted{caught.front()};
        }
    }
    return result.get();
}

/// Also adds up what one launch of each of the files' graphs copies between GPUs.
Topology topologyOf(const std::vector<std::string>& files, std::map<GpuPair, std::uint64_t>* copies = nullptr)
{
    Topology topology;
    Progress progress;
    std::vector<Capture> captures;
    captures.reserve(files.size());
    for (const auto& file : files)
        captures.push_back(addTopologyFile(topology, file == "-" ? "/dev/stdin" : file, progress));
    if (!copies)
        return topology;
    for (const auto& capture : captures)
        for (const auto& graph : capture.graphs())
            for (const auto& [pair, bytes] : copiesBetweenGpus(topology, *graph.graph.borrow()))
                (*copies)[pair] += bytes;
    return topology;
}

std::optional<std::pair<SplitMode, std::string>> requestedSplit(const Arguments& arguments)
{
    for (const auto& [mode, text] : arguments.splits)
        if (!text.empty())
            return std::pair(mode, text);
    return std::nullopt;
}

/// Unless one is named, the first that can do what is asked.
const SplittableDevice& chooseDevice(const std::vector<SplittableDevice>& devices, const Arguments& arguments,
                                     SplitMode mode)
{
    if (devices.empty())
        throw Error("There is no CUDA or OpenCL device.");
    if (arguments.device >= std::ssize(devices))
        throw Error("There is no device {}. `graphtune partition` lists them.", arguments.device);
    const auto suits = [&](const SplittableDevice& device) {
        return std::ranges::count(device.modes, mode) > 0 &&
               (arguments.program.empty() || device.backend == Backend::OpenCl);
    };
    const auto found = std::ranges::find_if(devices, suits);
    return arguments.device >= 0 ? devices[arguments.device] : found == devices.end() ? devices[0] : *found;
}

} // namespace

int runTopo(const Arguments& arguments)
{
    if (arguments.measure && !arguments.files.empty())
        throw Error("Only this machine can be measured; leave the files out.");
    if (!arguments.host.empty() && !arguments.files.empty())
        throw Error("Give either files, or a host to probe.");
    const MachineProbe probe{
        .measure = arguments.measure, .patience = std::chrono::seconds(arguments.timeLimit), .host = arguments.host};
    TopologyQuestions questions;
    const auto topology = !arguments.files.empty()
                              ? topologyOf(arguments.files, &questions.copies)
                              : withProgress(probe.measure ? "Measuring" : "Probing",
                                             [&](Progress& progress) { return probeMachine(probe, progress); });
    if (arguments.best > 0)
        questions.choice = bestGpus(topology, arguments.best);
    if (!arguments.compareWith.empty())
        questions.differences = compareTopologies(topology, topologyOf(arguments.compareWith));
    if (lowered(arguments.output).ends_with(".svg"))
        writeFile(arguments.output, toSvg(drawTopology(topology, questions.copies)));
    else if (!arguments.output.empty())
        saveTopology(topology, arguments.output);
    printDocument(arguments.svg ? toSvg(drawTopology(topology, questions.copies))
                                : topologyReport(topology, questions, arguments.style()));
    return 0;
}

int runPartition(const Arguments& arguments)
{
    const auto [devices, problems] =
        withProgress("Probing", [&](Progress& progress) { return splittableDevices(arguments.host, progress); });
    std::ranges::for_each(problems, printMessage);
    const auto request = requestedSplit(arguments);
    if (arguments.scale) {
        const auto& device = chooseDevice(devices, arguments, SplitMode::Equally);
        const auto program = userProgram(arguments);
        printDocument(scalingReport(device,
                                    withProgress("Running",
                                                 [&](Progress& progress) {
                                                     return measureScaling(device, program, arguments.launches,
                                                                           progress);
                                                 }),
                                    arguments.style()));
        return 0;
    }
    if (!request) {
        if (!arguments.program.empty())
            throw Error("Say how to split the device for the program, with --equally, --counts or --affinity.");
        printDocument(deviceReport(devices, arguments.style()));
        return 0;
    }
    const auto& device = chooseDevice(devices, arguments, request->first);
    const auto split = parseSplit(device, request->first, request->second);
    const auto parts = withProgress(
        "Splitting", [&](Progress& progress) { return previewSplit(arguments.host, device, split, progress); });
    if (arguments.program.empty()) {
        printDocument(splitReport(device, parts, arguments.style()));
        return 0;
    }
    if (arguments.part >= parts.size())
        throw Error("There is no sub-device {}: the split gives {}, counted from 0.", arguments.part, parts.size());
    auto options = userProgram(arguments);
    confineTo(options, device, split, arguments.part, parts[arguments.part]);
    return runAndSummarize(std::move(options), arguments);
}

} // namespace graphtune
