#pragma once

#include <atomic>
#include <csignal>

/// SIGTERM asks a test program to check its result and end; SIGUSR1 asks it to do what its scenario is about.
inline std::atomic<int> stopAsked = 0;
inline std::atomic<int> changeAsked = 0;

inline void listenForSignals()
{
    std::signal(SIGTERM, [](int) { stopAsked = 1; });
    std::signal(SIGUSR1, [](int) { changeAsked = 1; });
}
