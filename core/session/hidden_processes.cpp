#include "core/session/hidden_processes.h"

#include "core/session/agents.h"
#include "core/session/process_table.h"

#include <algorithm>

namespace graphtune {

bool HiddenProcesses::findsFirst()
{
    const auto began = Clock::now();
    if (began < m_nextLook)
        return false;
    for (const pid_t process : familyOf(m_program)) {
        const auto map = m_watched.contains(process) ? "" : memoryMapOf(process);
        if (!map.contains("/libcuda.so") && !map.contains("/libamdhip64"))
            continue;
        if (!map.contains(agentFileName)) {
            m_nextLook = Clock::time_point::max();
            return true;
        }
        m_watched.insert(process);
    }
    // Among thousands of processes a look takes long, so it is repeated less often.
    constexpr int restPerWork = 50;
    constexpr Clock::duration longestRest = std::chrono::seconds(5);
    const auto now = Clock::now();
    m_nextLook = now + std::min(std::max((now - m_start) / 4, (now - began) * restPerWork), longestRest);
    return false;
}

} // namespace graphtune
