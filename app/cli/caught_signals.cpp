#include "app/cli/caught_signals.h"

#include "core/base/signals.h"

#include <sys/prctl.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>

namespace graphtune {
namespace {

std::array<std::atomic<bool>, NSIG> hasCome{};

} // namespace

CaughtSignals::CaughtSignals() : m_numbers{SIGINT, SIGTERM, SIGQUIT, SIGHUP, SIGUSR1, SIGUSR2, SIGALRM}
{
    // What is ignored, as under nohup, has to stay ignored in the program.
    std::erase_if(m_numbers, isSignalIgnored);
    for (const int number : m_numbers)
        std::signal(number, [](int caught) { hasCome[caught] = true; });
}

CaughtSignals::~CaughtSignals()
{
    for (const int number : m_numbers)
        std::signal(number, SIG_DFL);
}

std::vector<int> CaughtSignals::take()
{
    auto numbers = m_numbers;
    std::erase_if(numbers, [](int number) { return !hasCome[number].exchange(false); });
    return numbers;
}

void endBySignal(int number)
{
    std::fflush(nullptr);
    // Our core dump would replace the program's.
    ::prctl(PR_SET_DUMPABLE, 0);
    std::signal(number, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    ::pthread_sigmask(SIG_SETMASK, &none, nullptr);
    std::raise(number);
    // A container's first process cannot be ended that way.
    constexpr int signalBase = 128;
    std::_Exit(signalBase + number);
}

} // namespace graphtune
