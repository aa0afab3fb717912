#include "core/live/session.h"

#include "core/analysis/edit_rules.h"
#include "core/base/text.h"
#include "core/live/calibrator.h"
#include "core/live/machine.h"

#include <fmt/ranges.h>
#include <sys/eventfd.h>
#include <sys/random.h>

#include <csignal>

namespace graphtune {
namespace {

using namespace std::chrono_literals;

constexpr auto stopPatience = 5s;
constexpr auto probePatience = 5s;
constexpr auto saveInterval = 500ms;
constexpr int pollMilliseconds = 20;

/// After the user's own entries, so that theirs still come first and pass calls on to us.
void appendTo(Environment& environment, const char* name, const std::string& entry)
{
    auto& list = environment.try_emplace(name, environmentValue(name)).first->second;
    list += (list.empty() ? "" : ":") + entry;
}

std::filesystem::path preloadableAgent(const std::filesystem::path& directory)
{
    auto agent = shippedFile("lib/libgraphtune-agent.so");
    // LD_PRELOAD has no quoting.
    if (agent.string().find_first_of(" :") == std::string::npos)
        return agent;
    std::filesystem::create_symlink(agent, directory / agent.filename());
    return directory / agent.filename();
}

std::uint64_t randomSeed()
{
    std::uint64_t seed = 0;
    if (::getentropy(&seed, sizeof seed) != 0)
        throw Error("The system has no random numbers: {}.", systemMessage());
    return seed;
}

} // namespace

Session::Session(SessionOptions options)
    : m_programEnvironment(options.process.environment), m_expectedComputeUnits(options.expectedComputeUnits),
      m_wakeUp(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK))
{
    auto& process = options.process;
    const auto socket = (m_directory.path() / "agent").string();
    m_listener = Channel::listen(socket);
    const auto agent = preloadableAgent(m_directory.path());
    appendTo(process.environment, "LD_PRELOAD", agent);
    appendTo(process.environment, "OPENCL_LAYERS", agent);
    process.environment[socketVariable] = socket;
    process.environment[editsVariable] = options.editable ? "1" : "0";
    if (options.collectOutput) {
        process.output = process.errors = m_output.emplace().descriptor();
        process.detached = true;
        // Python holds back what it prints to a file.
        if (environmentValue("PYTHONUNBUFFERED").empty())
            process.environment.try_emplace("PYTHONUNBUFFERED", "1");
    }
    if (!options.captureFile.empty())
        m_writer.emplace(options.captureFile);
    m_process = std::make_unique<Process>(process);
    try {
        if (m_writer)
            m_writer->publish();
    } catch (const Error& error) {
        m_writer.reset();
        m_news.problems.emplace_back(error.what());
    }
    publish(ProgramStarted{std::filesystem::path(process.command.front()).filename()});
    if (m_writer)
        m_topology = std::async(std::launch::async, probeMachine,
                                MachineProbe{.withOpenCl = false, .environment = m_programEnvironment},
                                std::ref(m_probeProgress));
    m_thread = std::jthread([this](const std::stop_token& stop) { serve(stop); });
}

SessionNews Session::takeNews(std::chrono::milliseconds patience)
{
    std::unique_lock lock(m_mutex);
    m_newsArrived.wait_for(lock, patience, [&] { return !m_news.records.empty() || !m_news.output.empty(); });
    return std::exchange(m_news, {});
}

TrialId Session::apply(GraphId id, const Graph& graph, Edits edits, bool riskConfirmed)
{
    requireValid(graph, edits);
    if (const auto risks = risksOf(graph, edits); !risks.empty() && !riskConfirmed)
        throw Error("These edits can change the program's results, and were not confirmed (--risky).\n{}",
                    fmt::join(risks, "\n"));
    const auto device = graph.device.value_or(Device());

    const std::lock_guard lock(m_mutex);
    auto& calibration = m_calibrations[device.driver + device.name];
    if (!calibration.valid()) {
        std::packaged_task<Calibration(std::stop_token)> task(
            [this, device, backend = graph.backend](const std::stop_token& stop) {
                return calibrationFor(backend, device, m_programEnvironment, stop);
            });
        calibration = task.get_future();
        m_calibrators.emplace_back(std::move(task));
    }
    m_waiting.push_back({{id, ++m_lastTrial, std::move(edits), randomSeed(), {}}, calibration});
    wake();
    return m_lastTrial;
}

void Session::revert(GraphId id)
{
    const std::lock_guard lock(m_mutex);
    for (auto& waiting : m_waiting)
        if (waiting.command.graph == id)
            waiting.calibration = {};
    m_reverts.push_back(id);
    wake();
}

void Session::stop()
{
    const std::lock_guard lock(m_mutex);
    m_process->signal(SIGTERM);
    m_killAt = m_killAt.value_or(Clock::now() + stopPatience);
}

void Session::signal(int number)
{
    const std::lock_guard lock(m_mutex);
    m_process->signal(number);
}

void Session::wake() const
{
    ::eventfd_write(m_wakeUp.get(), 1);
}

void Session::serve(const std::stop_token& stop)
{
    const std::stop_callback wakeOnStop(stop, [this] { wake(); });
    auto nextSave = Clock::now();
    std::optional<ProgramEnded> ending;
    while (!ending && !stop.stop_requested()) {
        waitForActivity();
        {
            // Looked at before reading, so that everything sent before the end is read.
            const std::lock_guard lock(m_mutex);
            ending = m_process->poll();
            if (ending)
                ending->stopped = m_killAt.has_value();
            else if (m_killAt && Clock::now() > *m_killAt)
                m_process->signal(SIGKILL);
        }
        while (auto channel = Channel::accept(m_listener))
            m_agents.push_back({std::move(*channel), {}});
        for (auto& agent : m_agents)
            receiveFrom(agent);
        m_agents.remove_if([](const Agent& agent) { return !agent.channel.isOpen(); });
        releaseCalibratedApplies();
        takeTopology(0s);
        if (auto text = m_output ? m_output->readNew() : std::string(); !text.empty()) {
            const std::lock_guard lock(m_mutex);
            m_news.output += text;
            m_newsArrived.notify_all();
        }
        if (Clock::now() >= nextSave) {
            save();
            nextSave = Clock::now() + saveInterval;
        }
    }
    // A program can end before the probe does. What has answered by the time it is cancelled is kept.
    takeTopology(ending ? probePatience : 0s);
    m_probeProgress.cancel();
    takeTopology(probePatience);
    // Whoever learns of the end may open the file at once.
    if (ending)
        m_unsaved.emplace_back(*ending);
    save();
    m_writer.reset();
    m_agents.clear();
    m_listener = Descriptor();
    if (ending)
        publish(*ending);
}

void Session::takeTopology(std::chrono::seconds patience)
{
    try {
        if (m_topology.valid() && m_topology.wait_for(patience) == std::future_status::ready)
            publish(MachineProbed{std::make_shared<Topology>(m_topology.get())});
    } catch (const Error& error) {
        complain(fmt::format("The machine's topology could not be kept. {}", error.what()));
    }
}

void Session::complain(std::string message)
{
    const std::lock_guard lock(m_mutex);
    m_news.problems.push_back(std::move(message));
}

void Session::waitForActivity()
{
    std::vector<pollfd> requests{{m_listener.get(), POLLIN, 0}, {m_wakeUp.get(), POLLIN, 0}};
    for (const auto& agent : m_agents)
        requests.push_back(agent.channel.pollRequest());
    ::poll(requests.data(), requests.size(), pollMilliseconds);
    eventfd_t wakeUps = 0;
    ::eventfd_read(m_wakeUp.get(), &wakeUps);
}

void Session::receiveFrom(Agent& agent)
{
    agent.channel.flush();
    for (const auto& line : agent.channel.receive()) {
        try {
            auto record = decodeRecord(line);
            if (auto* added = std::get_if<GraphAdded>(&record)) {
                agent.sessionIds[added->graph] = m_graphCount++;
                // Just decoded, so nothing else holds it yet.
                std::const_pointer_cast<Graph>(added->content)->name = fmt::format("Graph {}", m_graphCount);
                if (m_expectedComputeUnits &&
                    added->content->device.value_or(Device()).computeUnits != m_expectedComputeUnits)
                    complain(fmt::format("{} does not run on the chosen sub-device: the program uses another device.",
                                         added->content->name));
            }
            std::visit(
                [&](auto& content) {
                    if constexpr (requires { content.graph; })
                        content.graph = agent.sessionIds.at(content.graph);
                },
                record);
            publish(std::move(record));
        } catch (const std::out_of_range&) { // NOLINT(bugprone-empty-catch): its graph was reported below.
        } catch (const Error& error) {
            complain(fmt::format("A graph could not be captured. {}", error.what()));
        }
    }
}

void Session::releaseCalibratedApplies()
{
    std::vector<WaitingApply> ready;
    std::vector<GraphId> reverts;
    {
        const std::lock_guard lock(m_mutex);
        reverts = std::exchange(m_reverts, {});
        std::erase_if(m_waiting, [&](const WaitingApply& waiting) {
            const bool isReady =
                !waiting.calibration.valid() || waiting.calibration.wait_for(0s) == std::future_status::ready;
            if (isReady)
                ready.push_back(waiting);
            return isReady;
        });
    }
    for (const GraphId id : reverts)
        send(RevertCommand{id});
    for (auto& [command, calibration] : ready) {
        if (calibration.valid()) {
            command.calibration = calibration.get();
            send(command);
        } else {
            refuse(command, "It was called off.");
        }
    }
}

void Session::send(Command command)
{
    auto& graph = std::visit([](auto& content) -> GraphId& { return content.graph; }, command);
    for (auto& agent : m_agents) {
        for (const auto& [agentId, sessionId] : agent.sessionIds) {
            if (sessionId == graph) {
                graph = agentId;
                agent.channel.send(encode(command));
                return;
            }
        }
    }
    if (const auto* apply = std::get_if<ApplyCommand>(&command))
        refuse(*apply, "The process that held this graph has ended.");
}

void Session::refuse(const ApplyCommand& command, std::string reason)
{
    publish(TrialStarted{command.graph, command.trial, command.edits, Outcome::notApplied(std::move(reason)), {}, 0});
}

void Session::publish(Record record)
{
    if (m_writer)
        m_unsaved.push_back(record);
    const std::lock_guard lock(m_mutex);
    m_news.records.push_back(std::move(record));
    m_newsArrived.notify_all();
}

void Session::save()
{
    try {
        if (m_writer && !m_unsaved.empty())
            m_writer->append(m_unsaved);
    } catch (const Error& error) {
        m_writer.reset();
        complain(fmt::format("The capture is no longer being saved. {}", error.what()));
    }
    m_unsaved.clear();
}

} // namespace graphtune
