#pragma once

#include "tests/gpu/questions/driver.h"

#include <sys/wait.h>
#include <unistd.h>

namespace graphtune::questions {

/// Asks a question in a child process, where a crash, a hang or a ruined context is an answer like any other.
class OwnProcess {
public:
    explicit OwnProcess(const std::function<std::string()>& ask)
    {
        std::array<int, 2> ends{};
        m_child = ::pipe(ends.data()) == 0 ? ::fork() : -1;
        if (m_child < 0)
            throw Error("No process can be started.");
        if (m_child == 0) {
            ::alarm(patienceSeconds);
            const auto answer = answerOf([&] { return useFirstDevice(), ask(); });
            ::_exit(::write(ends[1], answer.data(), answer.size()) < 0 ? 1 : 0);
        }
        ::close(ends[1]);
        m_answer = ends[0];
    }

    /// Waits for it. Call it once.
    std::string answer() const
    {
        int status = 0;
        ::waitpid(m_child, &status, 0);
        std::string text(4096, '\0');
        text.resize(std::max<ssize_t>(0, ::read(m_answer, text.data(), text.size())));
        ::close(m_answer);
        if (!WIFSIGNALED(status))
            return text.empty() ? "unanswered: the process left early." : text;
        return WTERMSIG(status) == SIGALRM ? fmt::format("no return within {} s", patienceSeconds)
                                           : fmt::format("the process died of signal {}", WTERMSIG(status));
    }

private:
    static constexpr unsigned patienceSeconds = 30;

    pid_t m_child = 0;
    int m_answer = -1;
};

} // namespace graphtune::questions
