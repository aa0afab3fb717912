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
    OpenClGraph(std::shared_ptr<Recording> recording, const StoredGraph& described, std::uint64_t nanoseconds);

    /// Enqueues the program's buffer or the variant, exactly once.
    cl_int launch(const Enqueue& request)
    {
        const std::lock_guard lock(m_launchMutex);
        if (!isIdle() || (m_refusesOverlap && m_lastVariantLaunch))
            return launchAsPlanned(request);
        const auto status = request.send();
        if (status == CL_SUCCESS)
            countLaunch();
        return status;
    }

    /// After the program's own clUpdateMutableCommandsKHR.
    void followUpdate(cl_int status, std::uint64_t nanoseconds, cl_uint count, const cl_uint* types,
                      const DispatchConfig* const* configs);

    /// Whether the latest variant is still running, which to the program is its own buffer.
    bool variantIsPending();

    /// The variant is recorded during the next launch: only then are the program's memory objects sure to exist.
    void apply(const ApplyCommand& command) override;
    void revert(const std::string& reason) override;

    /// Lets go of the program's kernels, as its own buffer is about to.
    void release();

private:
    std::shared_ptr<Variant> build(const ApplyCommand& command, const Variant* running, Outcome& outcome) override;
    Graph& graph();
    void followRecipe();
    /// Unless a trial is under way.
    void pinRecipe();
    /// Null if it cannot be recorded.
    CommandBuffer bufferOf(Variant& variant);
    cl_int launchAsPlanned(const Enqueue& request);
    /// Empty if nothing was enqueued.
    std::optional<cl_int> launchSingly(const Enqueue& request, cl_command_queue queue, const Plan& plan);
    void handOver(Retained<cl_event> done, const Enqueue& request, bool ranOurs);
    bool lastVariantRuns() const;

    const bool m_refusesOverlap;
    cl_command_queue m_queue;

    std::mutex m_buildMutex; ///< Keeps a revert from slipping in between taking an Apply and carrying it out.

    // Under m_launchMutex.
    StoredGraph m_described;
    std::optional<Graph> m_graph; ///< Unpacked when first needed, and kept up with the program's updates.
    std::shared_ptr<Recording> m_recording;
    Edits m_recipeEdits;
    Retained<cl_event> m_lastVariantLaunch;
};

} // namespace graphtune
