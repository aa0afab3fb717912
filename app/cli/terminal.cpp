#include "app/cli/terminal.h"

#include "core/base/error.h"

#include <unistd.h>

#include <condition_variable>
#include <mutex>
#include <utility>

namespace graphtune {
namespace {

std::recursive_mutex terminalMutex;
std::string shownLine;

} // namespace

void printDocument(const std::string& document)
{
    const std::scoped_lock lock(terminalMutex);
    clearProgress();
    if (std::fwrite(document.data(), 1, document.size(), stdout) != document.size() || std::fflush(stdout) != 0)
        throw Error("Cannot write to standard output: {}.", systemMessage());
}

void printMessage(std::string_view message)
{
    const std::scoped_lock lock(terminalMutex);
    clearProgress();
    // fmt::print would throw where standard error is closed.
    std::fprintf(stderr, "graphtune: %s\n", printable(message).c_str());
}

void showProgress(std::string_view text, double done)
{
    constexpr std::size_t longest = 100;
    const std::scoped_lock lock(terminalMutex);
    auto line = printable(fmt::format("{:3.0f}% {}", 100 * done, text.substr(0, longest)));
    if (line == shownLine || ::isatty(STDERR_FILENO) == 0)
        return;
    std::fprintf(stderr, "\r%s\x1b[K", line.c_str());
    shownLine = std::move(line);
}

void clearProgress()
{
    const std::scoped_lock lock(terminalMutex);
    if (!std::exchange(shownLine, {}).empty())
        std::fputs("\r\x1b[K", stderr);
}

ShownProgress::ShownProgress(std::string title)
    : m_watcher([this, title = std::move(title)](const std::stop_token& stop) {
          std::condition_variable_any stopped;
          std::unique_lock lock(terminalMutex);
          while (!stopped.wait_for(lock, stop, std::chrono::milliseconds(300), [&] { return stop.stop_requested(); }))
              showProgress(title, done());
          clearProgress();
      })
{
}

} // namespace graphtune
