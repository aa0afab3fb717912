#pragma once

#include "core/formats/capture_file.h"
#include "core/live/process.h"
#include "core/protocol/channel.h"
#include "core/protocol/messages.h"

#include <chrono>
#include <condition_variable>
#include <future>
#include <list>
#include <thread>

namespace graphtune {

struct SessionOptions {
    ProcessOptions process;
    std::filesystem::path captureFile = {}; ///< Nothing is saved if this is empty.
    bool editable = true;
    bool collectOutput = false;
    /// Of the sub-device that the program is confined to. A graph on another device is reported as a problem.
    std::optional<std::int64_t> expectedComputeUnits = {};
};

struct SessionNews {
    std::vector<Record> records; ///< ProgramEnded is the last that ever comes.
    std::string output;
    std::vector<std::string> problems;
};

/// A program that runs with the agent in it. A thread of its own talks to the agents and saves what they send.
/// Destroying it leaves the program running on its own execs.
class Session {
public:
    /// Throws Error if the program cannot start or the capture cannot be written.
    explicit Session(SessionOptions options);

    /// Waits until there is news, or for `patience`.
    SessionNews takeNews(std::chrono::milliseconds patience = {});

    /// The answer is a TrialStarted record with the returned id, unless the program ends first.
    /// Throws Error for edits that are invalid, or risky and not confirmed.
    TrialId apply(GraphId id, const Graph& graph, Edits edits, bool riskConfirmed);

    /// Also calls off an Apply that is still waiting.
    void revert(GraphId id);

    /// Asks the program to end, and kills it if it is still there after some seconds.
    void stop();

    /// Passes a signal on to the program.
    void signal(int number);

private:
    using Clock = std::chrono::steady_clock;

    /// One process of the program. Its agent numbers graphs by itself.
    struct Agent {
        Channel channel;
        std::map<GraphId, GraphId> sessionIds;
    };

    struct WaitingApply {
        ApplyCommand command;
        std::shared_future<Calibration> calibration;
    };

    void serve(const std::stop_token& stop);
    void waitForActivity();
    void receiveFrom(Agent& agent);
    void releaseCalibratedApplies();
    void takeTopology(std::chrono::seconds patience);
    void complain(std::string message);
    void send(Command command);
    void refuse(const ApplyCommand& command, std::string reason);
    void publish(Record record);
    void save();
    void wake() const;

    Environment m_programEnvironment;
    std::optional<std::int64_t> m_expectedComputeUnits;
    Progress m_probeProgress;
    std::future<Topology> m_topology;
    PrivateDirectory m_directory;
    Descriptor m_listener;
    Descriptor m_wakeUp;
    std::optional<CaptureWriter> m_writer;
    std::optional<OutputFile> m_output;
    std::list<Agent> m_agents;
    GraphId m_graphCount = 0;
    std::vector<Record> m_unsaved;

    std::mutex m_mutex; ///< For the members below.
    std::condition_variable m_newsArrived;
    SessionNews m_news;
    std::unique_ptr<Process> m_process;
    std::optional<Clock::time_point> m_killAt;
    TrialId m_lastTrial = 0;
    std::vector<WaitingApply> m_waiting;
    std::vector<GraphId> m_reverts;
    std::map<std::string, std::shared_future<Calibration>> m_calibrations;
    std::vector<std::jthread> m_calibrators;

    std::jthread m_thread;
};

} // namespace graphtune
