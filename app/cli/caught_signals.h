#pragma once

#include <vector>

namespace graphtune {

/// While this lives, the signals that people send to end or prod a process are only noted. One at a time.
class CaughtSignals {
public:
    CaughtSignals();
    CaughtSignals(const CaughtSignals&) = delete;
    CaughtSignals& operator=(const CaughtSignals&) = delete;
    ~CaughtSignals();

    /// Those that have come since the last call.
    std::vector<int> take();

private:
    std::vector<int> m_numbers;
};

/// Thrown by a command that a signal has cancelled, once it has cleaned up.
struct Interrupted {
    int signal = 0;
};

/// A shell's loop goes on after Ctrl+C unless its command was ended by that signal; an exit code does not count.
[[noreturn]] void endBySignal(int number);

} // namespace graphtune
