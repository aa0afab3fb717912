#pragma once

#include <csignal>

/// SIGTERM asks a test program to check its result and end; SIGUSR1 asks it to do what its scenario is about.
inline volatile std::sig_atomic_t stopAsked = 0;
inline volatile std::sig_atomic_t changeAsked = 0;

inline void listenForSignals()
{
    std::signal(SIGTERM, [](int) { stopAsked = 1; });
    std::signal(SIGUSR1, [](int) { changeAsked = 1; });
}
