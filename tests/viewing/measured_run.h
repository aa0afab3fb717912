#pragma once

#include "core/base/error.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <vector>

namespace graphtune::test {

struct MeasuredRun {
    double seconds = 0;
    double megabytes = 0; ///< At its peak.
    bool wasStopped = false;
};

/// From a command's start to its exit, or until `limit` seconds have passed. Its output is dropped.
inline MeasuredRun measureRun(std::vector<std::string> command, unsigned limit = 600)
{
    std::vector<char*> words;
    words.reserve(command.size() + 1);
    for (auto& word : command)
        words.push_back(word.data());
    words.push_back(nullptr);
    const auto start = std::chrono::steady_clock::now();
    const auto child = ::fork();
    if (child == 0) {
        if (const int nowhere = ::open("/dev/null", O_WRONLY); nowhere >= 0)
            for (const int stream : {STDOUT_FILENO, STDERR_FILENO})
                ::dup2(nowhere, stream);
        ::alarm(limit);
        ::execvp(words[0], words.data());
        ::_exit(127);
    }
    int status = -1;
    rusage usage{};
    ::wait4(child, &status, 0, &usage);
    const bool wasStopped = WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM;
    if (status != 0 && !wasStopped)
        throw Error("{} failed with status {}.", command[0], status);
    return {std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(),
            static_cast<double>(usage.ru_maxrss) * 1024 / 1e6, wasStopped};
}

/// Of three runs.
inline MeasuredRun medianRun(const std::vector<std::string>& command)
{
    std::array runs{measureRun(command), measureRun(command), measureRun(command)};
    std::ranges::sort(runs, {}, &MeasuredRun::seconds);
    return runs[1];
}

} // namespace graphtune::test
