#include "core/live/process.h"

#include "core/base/text.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <thread>

namespace graphtune {
namespace fs = std::filesystem;

namespace {

std::vector<char*> pointersTo(std::vector<std::string>& words)
{
    std::vector<char*> pointers;
    pointers.reserve(words.size() + 1);
    for (auto& word : words)
        pointers.push_back(word.data());
    pointers.push_back(nullptr);
    return pointers;
}

std::vector<std::string> environmentWith(const Environment& changes)
{
    std::vector<std::string> entries;
    for (char** entry = environ; *entry; ++entry)
        if (const std::string_view text = *entry; !changes.contains(std::string(text.substr(0, text.find('=')))))
            entries.emplace_back(text);
    for (const auto& [name, value] : changes)
        entries.push_back(fmt::format("{}={}", name, value));
    return entries;
}

/// posix_spawnp would search our PATH, not the one that the program is given.
std::string findProgram(const ProcessOptions& options)
{
    const auto& name = options.command.front();
    if (name.contains('/'))
        return name;
    const auto given = options.environment.find("PATH");
    const auto folders = given == options.environment.end() ? environmentValue("PATH") : given->second;
    std::error_code ignored;
    for (const auto folder : split(folders, ":")) {
        const auto candidate = fs::path(folder) / name;
        const auto fromHere = options.workingDirectory / candidate;
        if (fs::is_regular_file(fromHere, ignored) && ::access(fromHere.c_str(), X_OK) == 0)
            return candidate;
    }
    const bool isHere = fs::is_regular_file(options.workingDirectory / name, ignored);
    throw Error("Cannot start {}: it is not on the PATH.{}", name, isHere ? fmt::format(" Try ./{}.", name) : "");
}

} // namespace

Process::Process(const ProcessOptions& options) : m_detached(options.detached)
{
    if (options.command.empty())
        throw Error("No program was given.");
    const auto& name = options.command.front();
    if (std::error_code ignored;
        !options.workingDirectory.empty() && !fs::is_directory(options.workingDirectory, ignored))
        throw Error("Cannot start {}: there is no folder {}.", name, options.workingDirectory.string());
    const auto program = findProgram(options);
    auto arguments = options.command;
    auto environment = environmentWith(options.environment);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (!options.workingDirectory.empty())
        posix_spawn_file_actions_addchdir_np(&actions, options.workingDirectory.c_str());
    if (options.input >= 0)
        posix_spawn_file_actions_adddup2(&actions, options.input, STDIN_FILENO);
    else if (options.detached)
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (options.output >= 0)
        posix_spawn_file_actions_adddup2(&actions, options.output, STDOUT_FILENO);
    if (options.errors >= 0)
        posix_spawn_file_actions_adddup2(&actions, options.errors, STDERR_FILENO);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, options.detached ? POSIX_SPAWN_SETSID : 0);
    const int error = posix_spawn(&m_id, program.c_str(), &actions, &attributes, pointersTo(arguments).data(),
                                  pointersTo(environment).data());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0)
        throw Error("Cannot start {}: {}.{}", name, systemMessage(error),
                    error == ENOEXEC ? " A script needs a first line such as #!/bin/sh." : "");
}

std::optional<ProgramEnded> Process::poll()
{
    int status = 0;
    if (!m_ending && ::waitpid(m_id, &status, WNOHANG) != 0)
        m_ending = {.exitCode = WIFEXITED(status) ? WEXITSTATUS(status) : 0,
                    .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0};
    return m_ending;
}

bool Process::waitFor(std::chrono::milliseconds patience)
{
    for (const auto deadline = std::chrono::steady_clock::now() + patience;
         !poll() && std::chrono::steady_clock::now() < deadline;)
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    return m_ending.has_value();
}

void Process::end(int signalNumber)
{
    signal(signalNumber);
    waitFor(std::chrono::milliseconds(200));
}

void Process::signal(int number) const
{
    if (!m_ending)
        ::kill(m_detached ? -m_id : m_id, number);
}

OutputFile::OutputFile()
{
    auto pattern = (fs::temp_directory_path() / "graphtune-output-XXXXXX").string();
    m_file = Descriptor(::mkostemp(pattern.data(), O_APPEND | O_CLOEXEC));
    if (!m_file)
        throw Error("Cannot create a file in {}: {}.", fs::temp_directory_path().string(), systemMessage());
    ::unlink(pattern.c_str());
}

std::string OutputFile::readNew()
{
    constexpr off_t longest = 4L << 20;
    struct stat status{};
    if (::fstat(m_file.get(), &status) != 0 || status.st_size == m_position)
        return {};
    // `> /dev/stderr` in a script truncates the file.
    m_position = status.st_size < m_position ? 0 : m_position;
    std::string text(std::min(status.st_size - m_position, longest), '\0');
    text.resize(std::max<ssize_t>(0, ::pread(m_file.get(), text.data(), text.size(), m_position)));
    m_position += std::ssize(text);
    // Gives back the disk space of what has been read.
    ::fallocate(m_file.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, m_position);
    return text;
}

OutputRelay::OutputRelay()
{
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0)
        throw Error("Cannot make a pipe: {}.", systemMessage());
    const Descriptor readEnd(ends[0]);
    m_pipe = Descriptor(ends[1]);
    m_relay.emplace(ProcessOptions{.command = {"/bin/sh", "-c", "exec 2>/dev/null; cat || exec cat >/dev/null"},
                                   .environment = {{"PATH", "/usr/bin:/bin:" + environmentValue("PATH")}},
                                   .output = m_file.descriptor(),
                                   .detached = true,
                                   .input = readEnd.get()});
}

std::string OutputRelay::readRest()
{
    // A child that the program has left behind may keep the pipe open.
    m_relay->waitFor(std::chrono::milliseconds(500));
    std::string text;
    for (auto more = readNew(); !more.empty(); more = m_relay->poll() ? readNew() : "")
        text += more;
    return text;
}

} // namespace graphtune
