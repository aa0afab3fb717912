#pragma once

#include "core/model/rules/edit_spec.h"
#include "core/session/session.h"

#include <functional>

namespace graphtune::test {

/// Points caches, settings and saved captures at a new folder, and chooses the CUDA driver for child processes:
/// the stand-in, unless GRAPHTUNE_TEST_GPU is set. Each test has one of these.
class Sandbox {
public:
    Sandbox();
    Sandbox(const Sandbox&) = delete;
    Sandbox& operator=(const Sandbox&) = delete;
    ~Sandbox();

    std::filesystem::path path(const std::string& name) const { return m_directory.path() / name; }
    void set(const std::string& variable, const std::string& value);

    /// Gives child processes the stand-in for HIP in place of the one for CUDA.
    void useHip();
    static bool hasHip();

    /// The stand-in's log lines that contain `part`.
    std::vector<std::string> logged(std::string_view part) const;

private:
    PrivateDirectory m_directory;
    std::map<std::string, std::optional<std::string>> m_previous;
};

bool onRealGpu();

/// The OCL_ICD_VENDORS for a PoCL version, or "system" for the distribution's. Empty if it is not installed.
std::string poclVendors(const std::string& version);

struct Finished {
    int status = 0;
    std::string output;
    std::string errors;
};

Finished runToEnd(ProcessOptions options, std::chrono::seconds limit = std::chrono::seconds(90));

/// A program under the agent. Every wait throws Error after a generous limit, or if the program ends first.
class LiveRun {
public:
    explicit LiveRun(std::vector<std::string> command, const std::filesystem::path& captureFile = {});
    explicit LiveRun(SessionOptions options);
    ~LiveRun();

    void takeNews(std::chrono::milliseconds wait);
    void waitUntil(const std::function<bool()>& condition);
    /// Until the first graph has been launched this many more times.
    void waitForLaunches(std::uint64_t count);

    /// Applies edits to the first graph, and waits for the answer.
    Outcome apply(const std::vector<std::string>& specs, bool riskConfirmed = false);
    /// Does not wait.
    TrialId send(const std::vector<GraphId>& ids, const Edits& edits, bool riskConfirmed = false);
    void sendRevert(GraphId id) { m_session.claim().revert({&id, 1}); }
    void revert();
    /// Stops the program, and returns its output.
    const std::string& finish();

    Session& session() { return m_session; }
    const Capture& capture() const { return m_capture; }
    const CapturedGraph& graph() const { return m_capture.graphs().at(0); }
    const Trial& lastTrial() const { return graph().trials.back(); }
    const std::string& output() const { return m_output; }

private:
    Session m_session;
    Capture m_capture;
    std::string m_output;
};

} // namespace graphtune::test
