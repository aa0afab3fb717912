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

/// A thread that never takes a signal meant for the program. Throws std::system_error.
std::thread quietThread(auto work)
{
    struct Mask {
        Mask()
        {
            sigset_t all;
            sigfillset(&all);
            pthread_sigmask(SIG_SETMASK, &all, &previous);
        }
        ~Mask() { pthread_sigmask(SIG_SETMASK, &previous, nullptr); }
        sigset_t previous{};
    } const inherited;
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
