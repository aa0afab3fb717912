#include "core/session/helper.h"

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/session/remote/ssh_link.h"

#include <cmath>
#include <csignal>
#include <thread>

namespace graphtune {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

} // namespace

ProbeResult runHelper(const HelperCall& call, Progress& progress)
{
    if (!call.host.empty())
        return askRemotely(call.host, ProbeJob{call.arguments, call.patience.count()}, progress);
    // Drivers print too, so the result comes back in a file of its own.
    const PrivateDirectory scratch;
    const auto resultFile = scratch.path() / "result.json";
    OutputFile output;
    auto child = [&] {
        try {
            ProcessOptions options{{shippedFile("libexec/graphtune/" + call.program), resultFile},
                                   {},
                                   call.environment,
                                   output.descriptor(),
                                   output.descriptor(),
                                   true};
            options.command.insert(options.command.end(), call.arguments.begin(), call.arguments.end());
            return Process(options);
        } catch (const Error&) {
            // This ends up in captures, which must not tell where Graphtune is installed.
            throw Error("{} is missing, or cannot start. Install Graphtune again.", call.program);
        }
    }();

    double done = 0;
    for (auto deadline = Clock::now() + call.patience; !child.poll(); std::this_thread::sleep_for(4ms)) {
        const auto text = output.readNew();
        if (const auto at = text.rfind(progressPrefix); at != std::string::npos) {
            done = leadingNumber(std::string_view(text).substr(at + progressPrefix.size())).value_or(done);
            deadline = Clock::now() + call.patience;
        }
        const bool hangs = Clock::now() > deadline;
        if (hangs || progress.cancelled()) {
            child.end(SIGKILL);
            if (hangs)
                throw Error("It hung, and was stopped after {} s.", call.patience.count());
            throw Cancelled();
        }
        progress.set(std::lerp(call.progressFrom, call.progressTo, done));
    }
    if (!std::filesystem::exists(resultFile))
        throw child.poll()->signal != 0
            ? Error("It crashed.")
            : Error("It ended without a result, with exit code {}.", child.poll()->exitCode);
    auto result = decodeProbeResult(readFile(resultFile));
    if (!result.failure.empty())
        throw Error("{}", result.failure);
    return result;
}

} // namespace graphtune
