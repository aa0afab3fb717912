#pragma once

#include "tests/gpu/questions/driver.h"

namespace graphtune::questions {

/// A stream to capture, and things from before its capture.
struct Recording {
    static constexpr unsigned bytes = 4 << 20;

    explicit Recording(unsigned streamFlags = CU_STREAM_NON_BLOCKING) : stream(newStream(streamFlags))
    {
        // The first launch loads the kernel, which is a question of its own.
        launch(other);
        CU_MUST(cuEventRecord, earlierEvent, other);
        CU_MUST(cuStreamSynchronize, other);
    }

    CUresult tryLaunch(CUstream into, unsigned word = 0) const { return fill.launch(into, 1, memory, 4U, word); }
    void launch(CUstream into, unsigned word = 0) const { require(tryLaunch(into, word), "A launch"); }

    void begin(CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL) const
    {
        CU_MUST(cuStreamBeginCapture, stream, mode);
    }

    CUgraph end() const
    {
        CUgraph graph = nullptr;
        CU_MUST(cuStreamEndCapture, stream, &graph);
        return graph;
    }

    CUstream stream;
    CUstream other = newStream();
    CUevent earlierEvent = newEvent();
    CUdeviceptr memory = allocate(bytes);
    Kernel fill{"fill"};
};

inline std::string captureStatus(CUstream stream)
{
    CUstreamCaptureStatus status{};
    if (const auto result = CU_TRY(cuStreamIsCapturing, stream, &status); result != CUDA_SUCCESS)
        return resultName(result);
    return std::array{"not capturing", "capturing", "invalid"}.at(status);
}

} // namespace graphtune::questions
