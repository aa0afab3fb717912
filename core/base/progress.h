#pragma once

#include <atomic>
#include <exception>

namespace graphtune {

struct Cancelled : std::exception {
    const char* what() const noexcept override { return "Cancelled."; }
};

/// Shared between long work and whoever waits for it.
class Progress {
public:
    /// Called by the work, with its share done from 0 to 1. Throws Cancelled once cancel() has been called.
    void report(double done)
    {
        m_done = done;
        if (m_cancelled)
            throw Cancelled();
    }

    /// For work that has to clean up before it stops.
    void set(double done) { m_done = done; }

    double done() const { return m_done; }
    void cancel() { m_cancelled = true; }
    bool cancelled() const { return m_cancelled; }

private:
    std::atomic<double> m_done = 0;
    std::atomic<bool> m_cancelled = false;
};

} // namespace graphtune
