#pragma once

#include "app/cli/commands.h"

namespace graphtune {

/// Throws Error if no program follows "--", or the recipe cannot be read.
SessionOptions userProgram(const Arguments& arguments);

/// The file that this Graphtune writes. Where a launcher has started one for each rank, each has its own.
std::filesystem::path ownFile(const std::string& name);

struct Run {
    Capture capture;
    bool failed = false; ///< Something of ours did, and has been reported.

    int exitStatus() const;
};

/// Runs the program to its end. `step` is called after each batch of news until it returns true or throws.
Run runProgram(SessionOptions options, const Arguments& arguments,
               std::function<bool(Session&, const Capture&)> step = {});

/// Runs a program to its end, and says what was captured.
int runAndSummarize(SessionOptions options, const Arguments& arguments);

} // namespace graphtune
