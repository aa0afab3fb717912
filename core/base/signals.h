#pragma once

#include <csignal>

namespace graphtune {

inline bool isSignalIgnored(int number)
{
    struct sigaction current{};
    return ::sigaction(number, nullptr, &current) == 0 && current.sa_handler == SIG_IGN;
}

/// Makes the signal harmless to this process. Children still get it as we did: they would inherit SIG_IGN, but do not
/// inherit a handler.
inline void outliveSignal(int number)
{
    if (!isSignalIgnored(number))
        std::signal(number, [](int) {});
}

} // namespace graphtune
