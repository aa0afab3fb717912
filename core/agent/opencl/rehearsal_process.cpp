#include "core/agent/opencl/rehearsal_process.h"

#include "core/agent/guard.h"
#include "core/base/error.h"
#include "core/record/messages.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <filesystem>

namespace graphtune {
namespace {

std::string probeBesideAgent()
{
    Dl_info agent{};
    ::dladdr(reinterpret_cast<void*>(&probeBesideAgent), &agent);
    std::error_code ignored;
    const auto prefix = std::filesystem::canonical(agent.dli_fname, ignored).parent_path().parent_path().parent_path();
    return prefix / "libexec/graphtune/graphtune-probe";
}

/// Without the libraries that were put into the program: ours, and others that would write their logs a second time.
std::vector<char*> plainEnvironment()
{
    std::vector<char*> kept;
    for (char** entry = environ; entry && *entry; ++entry) {
        const std::string_view text = *entry;
        const auto name = text.substr(0, text.find('='));
        if (name != "LD_PRELOAD" && name != "OPENCL_LAYERS" && name != hostFolderVariable)
            kept.push_back(*entry);
    }
    kept.push_back(nullptr);
    return kept;
}

struct Spawn {
    Spawn(int socket, int copies)
    {
        ::posix_spawn_file_actions_init(&actions);
        ::posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO);
        ::posix_spawn_file_actions_adddup2(&actions, copies, STDOUT_FILENO);
        ::posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
        sigset_t none;
        sigemptyset(&none);
        ::posix_spawnattr_init(&attributes);
        ::posix_spawnattr_setsigmask(&attributes, &none);
        ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
    }
    Spawn(const Spawn&) = delete;
    Spawn& operator=(const Spawn&) = delete;
    ~Spawn() { ::posix_spawn_file_actions_destroy(&actions); }

    static int start(void* self)
    {
        auto& spawn = *static_cast<Spawn*>(self);
        const std::array<char*, 3> arguments{spawn.probe.data(), spawn.job.data(), nullptr};
        return ::posix_spawn(nullptr, arguments[0], &spawn.actions, &spawn.attributes, arguments.data(),
                             spawn.environment.data());
    }

    std::string probe = probeBesideAgent();
    std::string job{rehearsal::job};
    std::vector<char*> environment = plainEnvironment();
    posix_spawn_file_actions_t actions{};
    posix_spawnattr_t attributes{};
};

/// Through a go-between that ends at once. That one is cloned with no exit signal, which hides it from wait() too.
/// Returns an error number, or zero.
int startOrphaned(Spawn& spawn)
{
    std::vector<char> stack(256 << 10);
    const BlockedSignals sharesOurMemory;
    const pid_t between = ::clone(Spawn::start, stack.data() + stack.size(), CLONE_VM | CLONE_VFORK, &spawn);
    int status = 0;
    return between < 0 || ::waitpid(between, &status, __WCLONE) < 0 ? errno : WEXITSTATUS(status);
}

} // namespace

RehearsalProcess::RehearsalProcess(int copies)
{
    auto [channel, otherEnd] = Channel::pair();
    Spawn spawn(otherEnd.get(), copies);
    if (const int error = startOrphaned(spawn); error != 0)
        throw Error("graphtune-probe cannot start: {}.", systemMessage(error));
    m_channel = std::move(channel);
}

RehearsalProcess::~RehearsalProcess()
{
    // Closing alone would not reach it while a child of the program has the socket too.
    if (m_channel->isOpen())
        ::shutdown(m_channel->pollRequest().fd, SHUT_RDWR);
}

rehearsal::Answer RehearsalProcess::ask(std::string_view line, std::chrono::nanoseconds patience)
{
    constexpr std::chrono::milliseconds slice(50);
    m_channel->send(line);
    // In slices, so that the time for which the program is suspended does not count.
    while (m_channel->isOpen()) {
        auto request = m_channel->pollRequest();
        const auto began = std::chrono::steady_clock::now();
        ::poll(&request, 1, slice.count());
        m_channel->flush();
        if (const auto lines = m_channel->receive(); !lines.empty())
            return rehearsal::decodeAnswer(lines[0]);
        patience -= std::min<std::chrono::nanoseconds>(std::chrono::steady_clock::now() - began, slice);
        if (patience.count() <= 0)
            return {.objection = Objection::Hang};
    }
    return {.objection = Objection::Crash};
}

} // namespace graphtune
