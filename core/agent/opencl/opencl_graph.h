#pragma once

#include "core/agent/opencl/recording.h"
#include "core/agent/watched_graph.h"

namespace graphtune {

/// The arguments of clEnqueueCommandBufferKHR.
struct Enqueue {
    cl_uint queueCount;
    cl_command_queue* queues;
    CommandBuffer buffer;
    cl_uint waitCount;
    const cl_event* waitList;
    cl_event* event;

    cl_int send() const { return commandBuffers().enqueue(queueCount, queues, buffer, waitCount, waitList, event); }
};

/// One of the program's finalized command buffers.
class OpenClGraph final : public WatchedGraph {
public:
    explicit OpenClGraph(const std::shared_ptr<const Recording>& recording);

    /// Enqueues the program's buffer or the variant, exactly once.
    cl_int launch(const Enqueue& request);

    /// Whether the latest variant is still running, which to the program is its own buffer.
    bool variantIsPending();

    /// The variant is recorded during the next launch: only then are the program's memory objects sure to exist.
    void apply(const ApplyCommand& command) override;
    void revert(const std::string& reason) override;
    void lock(const std::string& reason) override;

    /// Lets go of the program's kernels, as its own buffer is about to.
    void release();

private:
    std::shared_ptr<Variant> build(const ApplyCommand& command, const Variant* running, Outcome& outcome) override;
    std::vector<ApplyCommand> takeWaiting();
    bool lastVariantRuns() const;

    const bool m_refusesOverlap;
    cl_command_queue m_queue;

    std::mutex m_buildMutex; ///< Keeps a revert from slipping in between taking an Apply and carrying it out.
    std::mutex m_waitingMutex;
    std::vector<ApplyCommand> m_waiting;

    // Under m_launchMutex.
    std::shared_ptr<const Recording> m_recording;
    Retained<cl_event> m_lastVariantLaunch;
};

} // namespace graphtune
