// Streams, their capture, and events.

#include "tests/standin/model.h"

#include <unistd.h>

using namespace standin;

namespace {

thread_local CUstreamCaptureMode captureMode = CU_STREAM_CAPTURE_MODE_GLOBAL;
thread_local CUstream_st perThreadStream;

/// On a real driver, such a call can crash.
CUresult checked(CUevent event)
{
    if (event && event->generation != driver().context.generation) {
        log("violation: an event was used after its context was destroyed");
        return CUDA_ERROR_CONTEXT_IS_DESTROYED;
    }
    return event ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

} // namespace

void Timeline::join(const Timeline& other, bool withTime)
{
    microseconds = std::max(microseconds, withTime ? other.microseconds : 0);
    for (const auto& [stream, launch] : other.latestByStream)
        latestByStream[stream] = std::max(latestByStream[stream], launch);
}

Timeline& standin::seenByThisThread()
{
    return driver().seenByThread[::gettid()];
}

CUstream standin::resolve(CUstream stream, bool perThread)
{
    if (stream == CU_STREAM_PER_THREAD || (!stream && perThread))
        return &perThreadStream;
    return !stream || stream == CU_STREAM_LEGACY ? &driver().defaultStream : stream;
}

CUresult standin::elapsedTime(float* milliseconds, CUevent start, CUevent end)
{
    LOCKED;
    if (const auto status = cuEventQuery(start);
        status != CUDA_SUCCESS || !start->recorded || !end->recorded || !start->hasTiming || !end->hasTiming)
        return CUDA_ERROR_INVALID_HANDLE;
    return give(milliseconds, static_cast<float>((end->timeline.microseconds - start->timeline.microseconds) / 1000));
}

void standin::noteUnsafeCall(const char* name)
{
    if (driver().streamsCapturing > 0 && captureMode != CU_STREAM_CAPTURE_MODE_RELAXED)
        log(std::string("violation: a stream capture was broken by ") + name);
}

extern "C" {

CUresult cuStreamCreate(CUstream* stream, unsigned flags)
{
    MAY_FAIL;
    return cuStreamCreateWithPriority(stream, flags, 0);
}
CUresult cuStreamCreateWithPriority(CUstream* stream, unsigned, int priority)
{
    return give(stream, new CUstream_st{priority, false, {}}, needsContext());
}
CUresult cuStreamDestroy(CUstream stream)
{
    delete stream;
    return CUDA_SUCCESS;
}
CUresult cuStreamGetPriority(CUstream stream, int* priority)
{
    MAY_FAIL;
    return give(priority, resolve(stream)->priority);
}
CUresult cuStreamGetCtx(CUstream, CUcontext* context)
{
    MAY_FAIL;
    return give(context, &driver().context);
}
CUresult cuStreamSynchronize(CUstream stream)
{
    MAY_FAIL;
    LOCKED;
    driver().awaited.join(resolve(stream)->timeline);
    return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode)
{
    LOCKED;
    ++driver().streamsCapturing;
    return give(&resolve(stream)->capturing, true);
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph)
{
    LOCKED;
    --driver().streamsCapturing;
    resolve(stream)->capturing = false;
    return give(graph, new CUgraph_st);
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status)
{
    MAY_FAIL;
    return give(status, resolve(stream)->capturing ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE);
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode)
{
    MAY_FAIL;
    std::swap(*mode, captureMode);
    return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent* event, unsigned flags)
{
    MAY_FAIL;
    if (fails("events"))
        return CUDA_ERROR_OUT_OF_MEMORY;
    return give(event,
                new CUevent_st{driver().context.generation, false, {}, nullptr, (flags & CU_EVENT_DISABLE_TIMING) == 0},
                needsContext());
}

CUresult cuEventDestroy(CUevent event)
{
    MAY_FAIL;
    LOCKED;
    const auto status = checked(event);
    delete event;
    return status;
}

CUresult cuEventRecord(CUevent event, CUstream stream)
{
    MAY_FAIL;
    LOCKED;
    if (resolve(stream)->capturing)
        log("violation: an event was recorded into a capture");
    const auto status = checked(event);
    if (status == CUDA_SUCCESS)
        *event = {event->generation, true, resolve(stream)->timeline, resolve(stream), event->hasTiming};
    return status;
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned)
{
    MAY_FAIL;
    LOCKED;
    const auto status = checked(event);
    if (status == CUDA_SUCCESS)
        resolve(stream)->timeline.join(event->timeline);
    return status;
}

CUresult cuEventQuery(CUevent event)
{
    MAY_FAIL;
    LOCKED;
    noteUnsafeCall("cuEventQuery");
    driver().seenEnded.join(event->timeline);
    seenByThisThread().join(event->timeline);
    return checked(event);
}

CUresult cuEventSynchronize(CUevent event)
{
    MAY_FAIL;
    LOCKED;
    driver().awaited.join(event->timeline);
    return cuEventQuery(event);
}

#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end)
{
    MAY_FAIL;
    return elapsedTime(milliseconds, start, end);
}

} // extern "C"
