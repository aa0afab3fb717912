#pragma once

#include "core/protocol/messages.h"

#include <atomic>
#include <deque>
#include <mutex>

namespace graphtune {

/// Times one launch.
class Stopwatch {
public:
    virtual ~Stopwatch() = default;

    /// Empty while the launch runs; zero if it could not be timed.
    virtual std::optional<std::uint64_t> nanoseconds() = 0;
};

/// An exec of ours that can be launched in place of the program's.
struct Variant {
    virtual ~Variant() = default;

    Edits edits;
    std::uint64_t blockLength = 1;
};

/// One of the program's execs: which arm each launch takes, and what became of it. Backends derive from this.
class WatchedGraph {
public:
    explicit WatchedGraph(std::shared_ptr<const Graph> graph);
    virtual ~WatchedGraph() = default;

    GraphId id() const { return m_id; }

    // For the agent's thread.
    virtual void apply(const ApplyCommand& command) = 0;
    virtual void revert(const std::string& reason);
    /// Adds what has happened since the last call. Returns false once nothing more can happen.
    virtual bool collect(std::vector<Record>& records);

    /// The host has gone: from now on launches are only passed on.
    void disconnect();

    /// The program has changed its exec: the variant is dropped, and no other is made.
    virtual void lock(const std::string& reason);
    /// The program has destroyed its exec.
    void retire();

protected:
    struct Plan {
        std::shared_ptr<Variant> variant; ///< Launch this, or the program's exec if it is null.
        TrialId trial = 0;
        bool timed = false;
        bool counted = true;
    };

    const Graph& graph() const { return *m_graph; }
    bool isLocked() const { return m_locked; }

    /// Makes the variant and sets the outcome. Throws Error if there can be none.
    virtual std::shared_ptr<Variant> build(const ApplyCommand& command, const Variant* running, Outcome& outcome) = 0;

    /// Builds a variant and swaps it in.
    void applyNow(const ApplyCommand& command);
    void refuse(const ApplyCommand& command, const std::string& reason);
    void dropStopwatches();

    // Around each launch, with m_launchMutex held.
    Plan planLaunch();
    void finishLaunch(const Plan& plan, Arm ran, std::unique_ptr<Stopwatch> stopwatch);

    /// Held for the whole of a launch. A program that runs ahead of its device holds it nearly all the time, so the
    /// agent's thread would starve if it waited for it.
    std::mutex m_launchMutex;

private:
    struct Timing {
        Sample sample;
        std::unique_ptr<Stopwatch> stopwatch;
    };

    /// Returns the variant, so that the caller can destroy it after unlocking.
    std::shared_ptr<Variant> endTrial(const std::string& reason);

    const GraphId m_id;
    const std::shared_ptr<const Graph> m_graph;
    std::atomic<bool> m_locked = false;

    std::mutex m_mutex; ///< For the members below; never held across a call to the driver.
    std::string m_lockReason;
    bool m_retired = false;
    bool m_disconnected = false;
    std::uint64_t m_launches = 0;
    std::uint64_t m_nextTimedLaunch = 0;
    std::shared_ptr<Variant> m_variant;
    TrialId m_trial = 0;
    Schedule m_schedule;
    bool m_variantIsWarm = false;
    std::vector<Record> m_records;
    std::vector<Timing> m_newTimings;

    // The collector's own.
    std::deque<Timing> m_timings;
    std::uint64_t m_reportedLaunches = 0;
    std::atomic<std::size_t> m_unreadTimings = 0;
    std::atomic<std::uint64_t> m_stride = 1;
};

} // namespace graphtune
