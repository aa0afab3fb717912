#include "core/live/calibrator.h"

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/protocol/messages.h"

#include <csignal>
#include <thread>

namespace graphtune {
namespace {

using namespace std::chrono_literals;

constexpr auto timeLimit = 60s;

std::filesystem::path cacheFile(const Device& device)
{
    auto name = fmt::format("{} {} {}", GRAPHTUNE_VERSION, device.driver, device.name);
    constexpr std::size_t longestName = 200;
    for (char& c : name)
        c = std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '.' ? c : '-';
    return userCacheDirectory() / "calibration" / (name.substr(0, longestName) + ".json");
}

Calibration runCalibration(Backend backend, const Device& device, const Environment& environment,
                           const std::stop_token& stop)
{
    // Drivers print too, so the result comes back in a file of its own.
    const PrivateDirectory scratch;
    const auto resultFile = scratch.path() / "result.json";
    const OutputFile output;
    Process child({.command = {shippedFile("libexec/graphtune-calibrate"), std::string(backendName(backend)),
                               device.address, device.name, resultFile},
                   .environment = environment,
                   .output = output.descriptor(),
                   .errors = output.descriptor(),
                   .detached = true});
    const auto deadline = std::chrono::steady_clock::now() + timeLimit;
    while (!child.poll()) {
        if (stop.stop_requested() || std::chrono::steady_clock::now() > deadline) {
            child.signal(SIGKILL);
            throw Error("It was stopped before it finished.");
        }
        std::this_thread::sleep_for(10ms);
    }
    if (!std::filesystem::exists(resultFile))
        throw Error("It ended without a result.");
    return decodeCalibration(readFile(resultFile));
}

} // namespace

Calibration calibrationFor(Backend backend, const Device& device, const Environment& environment,
                           const std::stop_token& stop)
{
    const auto file = cacheFile(device);
    try {
        return decodeCalibration(readFile(file));
    } catch (const Error&) { // NOLINT(bugprone-empty-catch): none is kept yet.
    }
    Calibration calibration;
    try {
        calibration = runCalibration(backend, device, environment, stop);
        if (calibration.failure.empty()) {
            std::filesystem::create_directories(file.parent_path());
            writeFile(file, encode(calibration));
        }
    } catch (const std::exception& error) {
        // A result that cannot be kept is still a result.
        if (calibration.attributes.empty())
            calibration.failure = fmt::format("The calibration failed. {}", error.what());
    }
    return calibration;
}

} // namespace graphtune
