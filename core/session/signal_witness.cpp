#include "core/session/signal_witness.h"

#include "core/base/error.h"
#include "core/session/process_table.h"

#include <fcntl.h>

#include <csignal>

namespace graphtune {
namespace {

/// systemd and Slurm signal a job's processes one after another.
constexpr std::chrono::milliseconds witnessDelay(100);
/// How long our own copy of a signal may take to be noted.
constexpr std::chrono::seconds noteDelay(5);

} // namespace

SignalWitness::SignalWitness()
{
    startBystander();
}

SignalWitness::~SignalWitness()
{
    if (m_bystander)
        m_bystander->end(SIGKILL);
}

void SignalWitness::startBystander()
try {
    Pipe pipe;
    const Descriptor nowhere(::open("/dev/null", O_WRONLY | O_CLOEXEC));
    m_bystander.emplace(ProcessOptions{.command = {"cat"},
                                       .environment = systemToolsFirst(),
                                       .output = nowhere.get(),
                                       .errors = nowhere.get(),
                                       .input = pipe.readEnd.get()},
                        StartingSignals::AllBlocked);
    m_lifeline = std::move(pipe.writeEnd);
} catch (const Error&) {
    m_bystander.reset();
}

void SignalWitness::noteReceived(int number)
{
    m_received.try_emplace(number, std::chrono::steady_clock::now() + witnessDelay);
}

void SignalWitness::takeWitnessed()
{
    if (!m_bystander || (!m_bystander->poll() && pendingSignalsOf(m_bystander->id()).empty()))
        return;
    // A pending signal cannot be cleared from outside. The next bystander starts first, so that none goes unseen.
    auto spent = *m_bystander;
    const auto lifeline = std::move(m_lifeline);
    startBystander();
    if (!spent.poll())
        for (const int number : pendingSignalsOf(spent.id()))
            m_witnessed[number] = std::chrono::steady_clock::now() + noteDelay;
    spent.end(SIGKILL);
}

std::vector<int> SignalWitness::takeUnshared()
{
    const auto now = std::chrono::steady_clock::now();
    std::erase_if(m_witnessed, [&](const auto& entry) { return entry.second < now; });
    takeWitnessed();
    std::vector<int> unshared;
    std::erase_if(m_received, [&](const auto& entry) {
        const auto& [number, deadline] = entry;
        if (m_witnessed.erase(number) > 0)
            return true;
        if (deadline < now)
            unshared.push_back(number);
        return deadline < now;
    });
    return unshared;
}

} // namespace graphtune
