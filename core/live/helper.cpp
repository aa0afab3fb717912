#include "core/live/helper.h"

#include "core/base/files.h"
#include "core/base/text.h"

#include <cmath>
#include <csignal>
#include <thread>

namespace graphtune {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// A process that is stuck inside a driver may not die at once, so this waits only briefly.
void kill(Process& child)
{
    child.signal(SIGKILL);
    for (const auto deadline = Clock::now() + 200ms; !child.poll() && Clock::now() < deadline;)
        std::this_thread::sleep_for(2ms);
}

} // namespace

ProbeResult runHelper(const HelperCall& call, Progress& progress)
{
    // Drivers print too, so the result comes back in a file of its own.
    const PrivateDirectory scratch;
    const auto resultFile = scratch.path() / "result.json";
    OutputFile output;
    ProcessOptions options{{shippedFile("libexec/" + call.program), resultFile},
                           {},
                           call.environment,
                           output.descriptor(),
                           output.descriptor(),
                           true};
    options.command.insert(options.command.end(), call.arguments.begin(), call.arguments.end());
    Process child(options);

    double done = 0;
    for (auto deadline = Clock::now() + call.patience; !child.poll(); std::this_thread::sleep_for(4ms)) {
        const auto text = output.readNew();
        if (const auto at = text.rfind(progressPrefix); at != std::string::npos) {
            done = leadingNumber(std::string_view(text).substr(at + progressPrefix.size())).value_or(done);
            deadline = Clock::now() + call.patience;
        }
        const bool hangs = Clock::now() > deadline;
        if (hangs || progress.cancelled()) {
            kill(child);
            if (hangs)
                throw Error("It hung, and was stopped after {} s.", call.patience.count());
            throw Cancelled();
        }
        progress.set(std::lerp(call.progressFrom, call.progressTo, done));
    }
    if (!std::filesystem::exists(resultFile))
        throw Error("It {}.", child.poll()->signal != 0 ? "crashed" : "ended without a result");
    auto result = decodeProbeResult(readFile(resultFile));
    if (!result.failure.empty())
        throw Error("{}", result.failure);
    return result;
}

} // namespace graphtune
