#pragma once

#include "core/record/channel.h"
#include "core/record/rehearsal.h"

#include <chrono>

namespace graphtune {

/// The process that rehearses. It has the program's environment and limits, but is not its child, so the program gets
/// no signal from it and never waits for it. Destroying this ends it.
class RehearsalProcess {
public:
    /// `copies` is a snapshot's file. Throws Error.
    explicit RehearsalProcess(int copies);
    RehearsalProcess(const RehearsalProcess&) = delete;
    RehearsalProcess& operator=(const RehearsalProcess&) = delete;
    ~RehearsalProcess();

    /// Sends an encoded stage or step. If the process dies or takes too long, that is the answer's objection.
    rehearsal::Answer ask(std::string_view line, std::chrono::nanoseconds patience);

private:
    std::optional<Channel> m_channel;
};

} // namespace graphtune
