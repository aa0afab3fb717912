#pragma once

#include "core/record/records.h"

#include <atomic>
#include <mutex>
#include <thread>

namespace graphtune {

/// A vendor's profiler, which is held for one launch at a time so that other profilers can have it in between.
class Tracer {
public:
    virtual ~Tracer() = default;

    /// Of the calling thread's next launch. Destroying it lets go of the profiler.
    class Trace {
    public:
        explicit Trace(Tracer& tracer) : m_tracer(tracer) {}
        Trace(const Trace&) = delete;
        Trace& operator=(const Trace&) = delete;
        ~Trace();

        /// Once the launch has ended.
        WorkTraced finish();

    private:
        Tracer& m_tracer;
    };

    /// Null while another launch is traced, or another thread is at work on a graph. Throws Error if the profiler is
    /// missing or taken.
    std::unique_ptr<Trace> begin();

    /// It slows every launch in the process down.
    bool isOn() const { return m_on; }

protected:
    /// Throws Error.
    virtual void start() = 0;
    /// Also after a start that failed halfway.
    virtual void stop() = 0;
    virtual void flush() = 0;

    // For the profiler's callbacks. The first comes on the thread that launches.
    void noteLaunch(std::uint64_t correlation);
    void noteWork(std::uint64_t correlation, const char* name, TracedWork work);

private:
    std::atomic<bool> m_on = false;

    std::mutex m_mutex; ///< For the members below.
    std::thread::id m_launcher;
    std::optional<std::uint64_t> m_correlation;
    WorkTraced m_traced;
    std::map<std::string, std::uint32_t> m_names;
};

} // namespace graphtune
