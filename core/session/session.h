#pragma once

#include "core/formats/capture_file.h"
#include "core/session/program.h"

#include <chrono>
#include <condition_variable>
#include <thread>

namespace graphtune {

struct TrialOptions {
    bool riskConfirmed = false;
    std::uint64_t launches = 0;             ///< The trial ends by itself after this many; zero for never.
    bool traced = false;                    ///< Every launch takes the edits, and its nodes are timed.
    bool searching = false;                 ///< One of the tuner's many, which the history leaves out.
    std::optional<std::uint64_t> seed = {}; ///< To choose arms as an earlier trial does.
};

/// A program that runs with the agent in it. A thread of its own talks to it and saves what it sends.
/// Destroying it leaves the program running on its own execs.
class Session {
public:
    /// Throws Error if the program cannot start or the capture cannot be written. `progress` can cancel connecting.
    explicit Session(const SessionOptions& options, Progress* progress = nullptr);
    /// For a program that is started already. Nothing is saved.
    explicit Session(std::unique_ptr<Program> program);

    const std::string& host() const { return m_host; }

    /// Waits until there is news, or for `patience`.
    SessionNews takeNews(std::chrono::milliseconds patience = {});

    /// Applies the edits to identical graphs, which then choose their arms alike. Each answers with a TrialStarted
    /// record that has the returned id, unless the program ends first.
    /// Throws Error for edits that are invalid, or risky and not confirmed.
    TrialId apply(std::span<const GraphId> ids, const Graph& graph, const Edits& edits, const TrialOptions& options);
    TrialId apply(GraphId id, const Graph& graph, const Edits& edits, bool riskConfirmed)
    {
        return apply({&id, 1}, graph, edits, {.riskConfirmed = riskConfirmed});
    }

    /// Also calls off an Apply that is still waiting.
    void revert(GraphId id) { request(RevertCommand{id}); }
    /// The answers are NodeTimes records, or a note.
    void timeNodes(GraphId id, std::uint64_t launches) { request(TraceCommand{id, launches}); }
    void stop() { request(StopRequest()); }
    void signal(int number) { request(SignalRequest{number}); }
    void request(Request request);

private:
    void serve(const std::stop_token& stop);
    SessionNews exchangeWithProgram();
    void carryOutRequests();
    void save(SessionNews& news);

    std::string m_host;
    Descriptor m_wakeUp;
    std::optional<CaptureWriter> m_writer;
    std::vector<Record> m_unsaved;
    std::unique_ptr<Program> m_program;
    std::atomic<TrialId> m_lastTrial = 0;

    std::mutex m_mutex; ///< For the members below.
    std::condition_variable m_newsArrived;
    SessionNews m_news;
    std::vector<Request> m_requests;

    std::jthread m_thread;
};

} // namespace graphtune
