#include "app/cli/cancellable.h"
#include "app/cli/json.h"
#include "app/cli/program_run.h"
#include "app/cli/table.h"
#include "core/base/text.h"
#include "core/session/partitions.h"

#include <cmath>

#include <numeric>

namespace graphtune {
namespace {

struct PartitionOptions : ProgramOptions {
    std::map<SplitMode, std::string> splits;
    int device = -1;
    std::size_t part = 0;
    std::uint64_t launches = usualLaunches;
    bool scale = false;
};

Json deviceJson(const SplittableDevice& device)
{
    Json json{{"name", device.name},
              {"backend", backendName(device.backend)},
              {"computeUnits", device.computeUnits},
              {"modes", Json::array()},
              {"domains", device.domains},
              {"groupSizes", device.groupSizes}};
    std::ranges::transform(device.modes, std::back_inserter(json["modes"]), splitModeName);
    return json;
}

std::string deviceLine(const SplittableDevice& device)
{
    return fmt::format("{} ({}), {}", device.name, backendName(device.backend),
                       counted(device.computeUnits, "compute unit"));
}

std::string deviceReport(const std::vector<SplittableDevice>& devices, Style style)
{
    Json json{{"devices", Json::array()}, {"subDevices", Json::array()}};
    std::string text = devices.empty() ? "There is no CUDA or OpenCL device.\n" : "";
    for (const auto& device : devices) {
        text +=
            fmt::format("Device {}: {}\n  {}\n", json["devices"].size(), deviceLine(device), describeSplits(device));
        json["devices"].push_back(deviceJson(device));
    }
    return style == Style::Json ? dump(json) : printable(text);
}

std::string splitReport(const SplittableDevice& device, const Value& parts, Style style)
{
    const auto unused = device.computeUnits - std::reduce(parts.begin(), parts.end());
    Json json{{"device", deviceJson(device)}, {"subDevices", Json::array()}, {"unused", unused}};
    auto text = deviceLine(device) + "\n";
    for (const auto size : parts) {
        text += fmt::format("  Sub-device {}: {}\n", json["subDevices"].size(), counted(size, "compute unit"));
        json["subDevices"].push_back({{"computeUnits", size}});
    }
    return style == Style::Json ? dump(json)
                                : printable(text + (unused > 0 ? fmt::format("  Left over: {}\n", unused) : ""));
}

std::string scalingReport(const SplittableDevice& device, const std::vector<ScalingPoint>& points, Style style)
{
    constexpr double barLength = 30;
    const double slowest = std::ranges::max(points, {}, &ScalingPoint::medianNanoseconds).medianNanoseconds;
    Json json{{"device", deviceJson(device)}, {"subDevices", Json::array()}};
    Rows rows{{"Units", "Median", "Quartiles", "Speed", ""}};
    for (const auto& point : points) {
        const double speedup = points[0].medianNanoseconds / point.medianNanoseconds;
        json["subDevices"].push_back({{"computeUnits", point.computeUnits},
                                      {"launches", point.launches},
                                      {"medianNanoseconds", point.medianNanoseconds},
                                      {"quartiles", {point.quartiles.low, point.quartiles.high}},
                                      {"speedup", speedup}});
        rows.push_back({std::to_string(point.computeUnits), formatDuration(point.medianNanoseconds),
                        formatDuration(point.quartiles.low) + " to " + formatDuration(point.quartiles.high),
                        fmt::format("{:.2f}×", speedup),
                        std::string(std::lround(barLength * point.medianNanoseconds / slowest), '#')});
    }
    return style == Style::Json ? dump(json)
                                : printable(deviceLine(device) + "\n" + tabulate(rows) +
                                            "Each row is a run of its own, so drift between runs is in it.\n");
}

std::optional<std::pair<SplitMode, std::string>> requestedSplit(const PartitionOptions& options)
{
    for (const auto& [mode, text] : options.splits)
        if (!text.empty())
            return std::pair(mode, text);
    return std::nullopt;
}

/// Unless one is named, the first that can do what is asked.
const SplittableDevice& chooseDevice(const std::vector<SplittableDevice>& devices, const PartitionOptions& options,
                                     SplitMode mode)
{
    if (devices.empty())
        throw Error("There is no CUDA or OpenCL device.");
    if (options.device >= std::ssize(devices))
        throw Error("There is no device {}. `graphtune partition` lists them.", options.device);
    const auto suits = [&](const SplittableDevice& device) {
        return std::ranges::count(device.modes, mode) > 0 &&
               (options.program.empty() || traitsOf(device.backend).runsOnParts);
    };
    const auto found = std::ranges::find_if(devices, suits);
    return options.device >= 0 ? devices[options.device] : found == devices.end() ? devices[0] : *found;
}

int runPartition(const PartitionOptions& options)
{
    const auto [devices, problems] =
        withProgress("Probing", [&](Progress& progress) { return splittableDevices(options.host, progress); });
    std::ranges::for_each(problems, printMessage);
    const auto request = requestedSplit(options);
    if (options.scale) {
        const auto& device = chooseDevice(devices, options, SplitMode::Equally);
        const auto program = userProgram(options);
        printDocument(scalingReport(device,
                                    withProgress("Running",
                                                 [&](Progress& progress) {
                                                     return measureScaling(device, program, options.launches, progress);
                                                 }),
                                    options.style()));
        return 0;
    }
    if (!request) {
        if (!options.program.empty())
            throw Error("Say how to split the device for the program, with --equally, --counts or --affinity.");
        printDocument(deviceReport(devices, options.style()));
        return 0;
    }
    const auto& device = chooseDevice(devices, options, request->first);
    const auto split = parseSplit(device, request->first, request->second);
    const auto parts = withProgress(
        "Splitting", [&](Progress& progress) { return previewSplit(options.host, device, split, progress); });
    if (options.program.empty()) {
        printDocument(splitReport(device, parts, options.style()));
        return 0;
    }
    if (options.part >= parts.size())
        throw Error("There is no sub-device {}: the split gives {}, counted from 0.", options.part, parts.size());
    auto start = userProgram(options);
    confineTo(start, device, split, options.part, parts[options.part]);
    return runAndSummarize(std::move(start), options);
}

} // namespace

void partitionCommand(Subcommand& command)
{
    auto& options =
        command.define<PartitionOptions>("Show how devices can be split, or run an OpenCL program on a part of one",
                                         "graphtune partition --counts 6,2\n"
                                         "  graphtune partition --equally 2 --on 1 -- ./solver\n"
                                         "  graphtune partition --scale -- ./solver",
                                         runPartition);
    auto* how = command.parser().add_option_group("Split")->require_option(0, 1);
    how->add_option("--equally", options.splits[SplitMode::Equally], "Into parts of N compute units each");
    how->add_option("--counts", options.splits[SplitMode::ByCounts], "Into parts of N,N… compute units");
    how->add_option("--affinity", options.splits[SplitMode::ByAffinity], "By numa, l4, l3, l2, l1 or next");
    how->add_flag("--scale", options.scale, "Run the program on 1, 2, 4… compute units, stopping it each time");
    command.number("--device", options.device, "Which device, from 0; by default the first that can", 0);
    command.number("--on", options.part, "The sub-device for the program, from 0", 0);
    addLaunches(command, options.launches, "With --scale, the timed launches of each run");
    addOutput(command, options.output, ownFile);
    options.addPlace(command);
}

} // namespace graphtune
