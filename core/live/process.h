#pragma once

#include "core/base/descriptor.h"
#include "core/capture/records.h"

#include <filesystem>

namespace graphtune {

using Environment = std::map<std::string, std::string>;

struct ProcessOptions {
    std::vector<std::string> command;
    std::filesystem::path workingDirectory = {};
    Environment environment = {}; ///< On top of ours.
    int output = -1;              ///< A descriptor for its standard output; ours if negative.
    int errors = -1;
    /// Gives it a session of its own and no input, so that it does not share our terminal's fate.
    bool detached = false;
};

/// A child process. Destroying this leaves it running.
class Process {
public:
    /// Throws Error with the reason that it cannot start.
    explicit Process(const ProcessOptions& options);

    /// Does not wait.
    std::optional<ProgramEnded> poll();

    /// Reaches its children too if it is detached. Does nothing once it has ended.
    void signal(int number) const;

private:
    pid_t m_id = 0;
    bool m_detached;
    std::optional<ProgramEnded> m_ending;
};

/// A nameless file that collects a child's output. Unlike a pipe, it never blocks the child or kills it when we go.
class OutputFile {
public:
    OutputFile();

    int descriptor() const { return m_file.get(); }

    /// What was written since the last call, or the end of that if it is very long.
    std::string readNew();

private:
    Descriptor m_file;
    off_t m_position = 0;
};

/// Splits a command line by the shell's quoting rules, without running or expanding anything but a leading "~/".
/// Leading NAME=VALUE words become the environment. Throws Error.
ProcessOptions parseCommandLine(std::string_view line);

} // namespace graphtune
