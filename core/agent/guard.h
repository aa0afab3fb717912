#pragma once

#include <exception>

#define GRAPHTUNE_EXPORT extern "C" __attribute__((visibility("default")))

namespace graphtune {

/// Runs work of ours inside one of the program's calls. If it fails, the program carries on without it.
bool guarded(auto work)
{
    try {
        work();
        return true;
    } catch (const std::exception&) {
        return false;
    }
}

/// State that is never destroyed, because the program may call a hook from its own exit handlers.
template <typename T>
T& immortal()
{
    static auto* const instance = new T();
    return *instance;
}

} // namespace graphtune
