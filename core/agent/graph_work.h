// CUPTI 13 crashes a thread that destroys a graph's nodes while it is starting, and cloning and instantiating do that
// too. So such work, ours and the program's, and a profiler's start exclude each other.
#pragma once

#include "core/agent/agent.h"
#include "core/agent/guard.h"

#include <shared_mutex>

namespace graphtune {

class GraphWork {
public:
    GraphWork()
    {
        if (!Agent::isForkedChild())
            m_lock = std::shared_lock(mutex());
    }

    /// The work may itself be waiting for the caller, so after a short while this returns without the lock.
    static std::unique_lock<std::shared_timed_mutex> tryToPause()
    {
        return {mutex(), std::chrono::system_clock::now() + std::chrono::milliseconds(20)};
    }

private:
    static std::shared_timed_mutex& mutex() { return immortal<std::shared_timed_mutex>(); }

    std::shared_lock<std::shared_timed_mutex> m_lock;
};

} // namespace graphtune
