#pragma once

#include <sys/types.h>

#include <chrono>
#include <set>

namespace graphtune {

/// Looks for a process of the program that has CUDA or HIP but not the agent, as when a launcher replaces LD_PRELOAD.
/// The agent does not add itself back, because such a launcher may load the variable's whole value as one path.
class HiddenProcesses {
public:
    explicit HiddenProcesses(pid_t program) : m_program(program) {}

    /// Looks often at first, and every few seconds later on. Once there has been one, it looks no more.
    bool findsFirst();
    bool hasFoundOne() const { return m_nextLook == Clock::time_point::max(); }

private:
    using Clock = std::chrono::steady_clock;

    pid_t m_program;
    Clock::time_point m_start = Clock::now();
    Clock::time_point m_nextLook = m_start;
    std::set<pid_t> m_watched; ///< They have both. Reading their maps again would only hold them up.
};

} // namespace graphtune
