#include "core/agent/agent.h"

#include "core/agent/guard.h"
#include "core/base/overloaded.h"
#include "core/base/text.h"

#include <pthread.h>

#include <csignal>
#include <thread>

namespace graphtune {
namespace {

using namespace std::chrono_literals;

constexpr auto reportInterval = 50ms;
constexpr auto exitPatience = 5s;
/// Past this backlog the host has stalled, and records wait in their graphs, which then stop timing launches.
constexpr std::size_t maxUnsentBytes = 64 << 20;

std::atomic<bool> forkedChild = false;
std::atomic<Agent*> connected = nullptr;

/// Read at load time, because the program may change its environment later.
struct Settings {
    std::string socket = environmentValue(socketVariable);
    bool takesEdits = environmentValue(editsVariable) == "1";
};
[[maybe_unused]] const auto& settingsAtLoad = immortal<Settings>();

} // namespace

Agent::Agent(Channel channel) : m_takesEdits(immortal<Settings>().takesEdits), m_channel(std::move(channel)) {}

bool Agent::isForkedChild()
{
    return forkedChild;
}

Agent* Agent::ifConnected()
{
    return forkedChild ? nullptr : connected.load();
}

Agent* Agent::active()
{
    if (forkedChild)
        return nullptr;
    static const bool started = guarded([] { connected = connect(); });
    auto* agent = connected.load();
    return started && agent && agent->m_serving ? agent : nullptr;
}

Agent* Agent::connect()
{
    auto channel = Channel::connect(immortal<Settings>().socket);
    if (!channel)
        return nullptr;
    auto* agent = new Agent(std::move(*channel));

    // The thread inherits a full mask, so it never takes a signal that is meant for the program.
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    const bool running = guarded([&] { std::thread(&Agent::serve, agent).detach(); });
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
    if (!running)
        return nullptr;

    pthread_atfork(nullptr, nullptr, [] { forkedChild = true; });
    // Registered after the driver's own handlers, so it runs while the driver is still up.
    std::atexit([] {
        if (auto* self = ifConnected())
            self->finish();
    });
    return agent;
}

void Agent::watch(std::shared_ptr<WatchedGraph> graph)
{
    const std::lock_guard lock(m_mutex);
    m_graphs.emplace(graph->id(), std::move(graph));
    m_hasNewGraph = true;
    m_changed.notify_all();
}

std::vector<std::shared_ptr<WatchedGraph>> Agent::graphs()
{
    const std::lock_guard lock(m_mutex);
    std::vector<std::shared_ptr<WatchedGraph>> all;
    all.reserve(m_graphs.size());
    for (const auto& [id, graph] : m_graphs)
        all.push_back(graph);
    return all;
}

void Agent::serve()
{
    pthread_setname_np(pthread_self(), "graphtune");
    guarded([&] {
        while (m_serving && m_channel.isOpen()) {
            if (m_channel.unsentBytes() > 0) {
                auto request = m_channel.pollRequest();
                ::poll(&request, 1, reportInterval.count());
                m_channel.flush();
            } else {
                std::unique_lock lock(m_mutex);
                m_changed.wait_for(lock, reportInterval,
                                   [&] { return std::exchange(m_hasNewGraph, false) || !m_serving; });
            }
            for (const auto& line : m_channel.receive())
                execute(line);
            if (m_channel.unsentBytes() < maxUnsentBytes)
                report();
        }
    });
    const bool exiting = !m_serving.exchange(false);
    guarded([&] {
        if (!exiting) {
            for (const auto& graph : graphs())
                graph->disconnect();
            return;
        }
        report();
        for (auto request = m_channel.pollRequest(); m_channel.isOpen() && m_channel.unsentBytes() > 0;
             m_channel.flush()) {
            request.events = POLLOUT;
            if (::poll(&request, 1, 1000) <= 0)
                break;
        }
    });
    const std::lock_guard lock(m_mutex);
    m_finished = true;
    m_changed.notify_all();
}

void Agent::execute(const std::string& line)
{
    const auto command = decodeCommand(line);
    const auto id = std::visit([](const auto& content) { return content.graph; }, command);
    std::unique_lock lock(m_mutex);
    const auto found = m_graphs.find(id);
    const auto graph = found == m_graphs.end() ? nullptr : found->second;
    lock.unlock();
    std::visit(Overloaded{
                   [&](const ApplyCommand& apply) {
                       if (graph)
                           graph->apply(apply);
                       else
                           m_channel.send(
                               encode(TrialStarted{id,
                                                   apply.trial,
                                                   apply.edits,
                                                   Outcome::notApplied("The program has destroyed this graph."),
                                                   {},
                                                   0}));
                   },
                   [&](const RevertCommand&) {
                       if (graph)
                           graph->revert("Reverted.");
                   },
               },
               command);
}

void Agent::report()
{
    for (const auto& graph : graphs()) {
        std::vector<Record> records;
        if (!graph->collect(records)) {
            const std::lock_guard lock(m_mutex);
            m_graphs.erase(graph->id());
        }
        for (const auto& record : records)
            m_channel.send(encode(record));
    }
}

void Agent::finish()
{
    std::unique_lock lock(m_mutex);
    m_serving = false;
    m_changed.notify_all();
    m_changed.wait_for(lock, exitPatience, [&] { return m_finished; });
}

} // namespace graphtune
