#pragma once

#include <csignal>
#include <exception>
#include <thread>

#define GRAPHTUNE_EXPORT extern "C" __attribute__((visibility("default")))

namespace graphtune {

/// Runs work of ours inside one of the program's calls. If it fails, the program carries on without it.
bool guarded(const auto& work)
{
    try {
        work();
        return true;
    } catch (const std::exception&) {
        return false;
    }
}

/// Keeps the program's signals from this thread for a while.
class BlockedSignals {
public:
    BlockedSignals()
    {
        sigset_t all;
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, &m_previous);
    }
    ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &m_previous, nullptr); }

private:
    sigset_t m_previous{};
};

/// A thread that never takes a signal meant for the program. Throws std::system_error.
std::thread quietThread(auto work)
{
    const BlockedSignals inherited;
    return std::thread(std::move(work));
}

/// State that is never destroyed, because the program may call a hook from its own exit handlers.
template <typename T>
T& immortal()
{
    static auto* const instance = new T();
    return *instance;
}

} // namespace graphtune
