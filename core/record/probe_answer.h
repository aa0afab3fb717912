#pragma once

#include "core/base/files.h"
#include "core/record/messages.h"

namespace graphtune {

/// Runs `work` and leaves its result, or its Error, where runHelper looks for it. Returns the process's exit code.
int answerIn(const char* resultFile, auto work)
try {
    ProbeResult result;
    try {
        work(result);
    } catch (const Error& error) {
        result.failure = error.what();
    }
    writeFile(resultFile, encode(result));
    return 0;
} catch (const std::exception&) {
    return 2;
}

} // namespace graphtune
