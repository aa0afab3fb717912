#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>

namespace graphtune {

/// For the path that every launch takes, where std::mutex would cost as many instructions as all the rest.
class LightMutex {
public:
    void lock()
    {
        if (int seen = Free; !m_state.compare_exchange_strong(seen, Held, std::memory_order_acquire))
            while (m_state.exchange(Awaited, std::memory_order_acquire) != Free)
                ::syscall(SYS_futex, &m_state, FUTEX_WAIT_PRIVATE, Awaited, nullptr);
    }

    void unlock()
    {
        if (m_state.exchange(Free, std::memory_order_release) == Awaited)
            ::syscall(SYS_futex, &m_state, FUTEX_WAKE_PRIVATE, 1);
    }

private:
    enum : int { Free, Held, Awaited };

    std::atomic<int> m_state = Free;
};

} // namespace graphtune
