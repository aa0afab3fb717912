#pragma once

#include "app/cli/caught_signals.h"
#include "app/cli/terminal.h"

#include <future>

namespace graphtune {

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

} // namespace graphtune
