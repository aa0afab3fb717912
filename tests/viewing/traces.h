#pragma once

#include <fmt/ranges.h>

#include <string>
#include <vector>

namespace graphtune::test {

/// Writes a synthetic trace in the form of the PyTorch profiler's. Its times are made up.
class TraceText {
public:
    void launch(std::string_view call = "cudaGraphLaunch")
    {
        m_start += 10'000;
        add(fmt::format(
            R"({{"ph": "X", "cat": "cuda_runtime", "name": "{}", "ts": {}, "dur": 5, "args": {{"correlation": {}}}}})",
            call, m_start, ++m_correlation));
    }

    /// In microseconds from the launch. `more` are further arguments, each with a comma before it.
    void kernel(std::string_view name, double start, double length, int stream = 7, std::string_view more = "")
    {
        add(fmt::format(
            R"({{"ph": "X", "cat": "kernel", "name": "{}", "ts": {}, "dur": {}, "args": {{"device": 0, "stream": {}, )"
            R"("correlation": {}, "registers per thread": 32, "shared memory": 16384, "grid": [64, 1, 1], "block": [256, 1, 1]{}}}}})",
            name, m_start + start, length, stream, m_correlation, more));
    }

    /// One launch of a kernel for each letter, the nth of which takes n microseconds.
    void launchChain(std::string_view letters)
    {
        launch();
        for (double start = 0, length = 1; const char letter : letters) {
            kernel({&letter, 1}, start, length);
            start += length++;
        }
    }

    void add(std::string event) { m_events.push_back(std::move(event)); }

    std::string text() const
    {
        return fmt::format(
            R"({{"deviceProperties": [{{"id": 0, "name": "Synthetic GPU", "computeMajor": 8, "computeMinor": 0,
"maxThreadsPerBlock": 1024, "maxThreadsPerMultiprocessor": 2048, "regsPerBlock": 65536, "regsPerMultiprocessor": 65536,
"warpSize": 32, "sharedMemPerBlock": 49152, "sharedMemPerMultiprocessor": 167936, "sharedMemPerBlockOptin": 166912, "numSms": 108}}],
"traceEvents": [
{}
], "distributedInfo": {{"rank": 3}}}})",
            fmt::join(m_events, ",\n"));
    }

private:
    std::vector<std::string> m_events;
    double m_start = 1e12;
    int m_correlation = 0;
};

} // namespace graphtune::test
