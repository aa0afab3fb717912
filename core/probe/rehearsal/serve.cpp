#include "core/probe/probes.h"
#include "core/probe/rehearsal/kernel_check.h"
#include "core/record/channel.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <fstream>
#include <thread>

namespace graphtune {
namespace {

using namespace rehearsal;

/// This process is there to crash in the program's place, and leaves no trace when it does.
void becomeExpendable()
{
    ::syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, 0);
    // Unlike zero, a limit of one byte also stops a dump that the system would pipe to a crash reporter.
    const rlimit noDump{1, 1};
    ::setrlimit(RLIMIT_CORE, &noDump);
    std::ofstream("/proc/self/oom_score_adj") << 1000;
}

std::string_view mapCopies()
{
    const auto size = ::lseek(STDOUT_FILENO, 0, SEEK_END);
    const void* start = ::mmap(nullptr, size, PROT_READ, MAP_SHARED, STDOUT_FILENO, 0);
    if (start == MAP_FAILED)
        throw Error("The copies cannot be read: {}.", systemMessage());
    ::dup2(STDERR_FILENO, STDOUT_FILENO);
    return {static_cast<const char*>(start), static_cast<std::size_t>(size)};
}

/// A CPU driver keeps a whole group's private memory on one thread's stack. With less of it than the program has, and
/// a guard too wide to jump, a size that comes near to overflowing there is sure to crash here.
void narrowStacks(std::size_t programsBytes)
{
    rlimit addressSpace{};
    ::getrlimit(RLIMIT_AS, &addressSpace);
    pthread_attr_t attributes;
    ::pthread_attr_init(&attributes);
    ::pthread_attr_setstacksize(&attributes, programsBytes / 4 * 3);
    ::pthread_attr_setguardsize(&attributes, addressSpace.rlim_cur == RLIM_INFINITY ? 1 << 30 : 16 << 20);
    ::pthread_setattr_default_np(&attributes);
}

std::string nextLine(Channel& agent)
{
    while (agent.isOpen()) {
        auto request = agent.pollRequest();
        ::poll(&request, 1, -1);
        agent.flush();
        if (auto lines = agent.receive(); !lines.empty())
            return std::move(lines[0]);
    }
    ::_exit(0);
}

class StepTaker {
public:
    StepTaker(Stage stage, std::string_view copies) : m_player(std::move(stage), copies) {}

    Answer take(const Step& step)
    {
        if (step.kind == Step::Kind::Time)
            return {.runs = m_player.timedRuns(step.edits, step.runs)};
        Answer answer;
        auto& check = m_checks.try_emplace(step.node, m_player, step.node).first->second;
        answer.objection = step.kind == Step::Kind::Order
                               ? check.ofOrder(step.onRandomData)
                               : check.ofSize(localSize({}, step.edits, step.node), step.onRandomData);
        return answer;
    }

private:
    Player m_player;
    std::map<NodeId, KernelCheck> m_checks;
};

/// Until the first failure, after which the copies may be in any state.
void takeSteps(Channel& agent, Stage stage, std::string_view copies)
{
    try {
        StepTaker taker(std::move(stage), copies);
        for (Answer answer;; answer = taker.take(decodeStep(nextLine(agent))))
            agent.send(encode(answer));
    } catch (const std::exception& error) {
        agent.send(encode(Answer{.failure = error.what()}));
    }
    ::_exit(0);
}

} // namespace

void serveRehearsal()
{
    becomeExpendable();
    const auto copies = mapCopies();
    auto agent = Channel::over(Descriptor(STDIN_FILENO));
    auto stage = decodeStage(nextLine(agent));
    narrowStacks(stage.stackBytes);
    std::thread(takeSteps, std::ref(agent), std::move(stage), copies).detach();
    // A kernel that never ends must not outlive the agent's interest.
    for (pollfd hangUp{STDIN_FILENO, POLLRDHUP, 0}; ::poll(&hangUp, 1, -1) <= 0;) {
    }
    ::_exit(0);
}

} // namespace graphtune
