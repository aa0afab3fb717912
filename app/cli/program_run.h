#pragma once

#include "app/cli/command_files.h"

namespace graphtune {

/// Throws Error if no program follows "--", or the recipe cannot be read.
SessionOptions userProgram(const Arguments& arguments);

struct Run {
    Capture capture;
    bool failed = false; ///< Something of ours did, and has been reported.

    void fail(std::string_view message);
    /// A document that cannot be printed is a failure of ours, which must not hide how the program ended.
    void print(const std::string& document);
    int exitStatus() const;
};

/// Runs the program to its end. `step` is called after each batch of news until it returns true or throws.
/// With `arguments.stopAfter`, the program is then stopped.
Run runProgram(SessionOptions options, const Arguments& arguments,
               std::function<bool(Session&, const Capture&)> step = {});

/// Runs a program to its end, and says what was captured.
int runAndSummarize(SessionOptions options, const Arguments& arguments);

} // namespace graphtune
