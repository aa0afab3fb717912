#pragma once

#include "core/agent/opencl/callback_stopwatch.h"
#include "core/agent/opencl/recording.h"

namespace graphtune {

/// One launch of a buffer as its commands, one after another on a profiling queue of ours. A buffer's own commands
/// have no events.
class SingleCommands {
public:
    /// Gets everything ready, and runs nothing. Throws Error.
    SingleCommands(const Recording& recording, Edits edits, cl_command_queue programsQueue,
                   std::span<const cl_event> waitList);

    struct Sent {
        cl_int status = CL_SUCCESS;
        Retained<cl_event> done;
        std::unique_ptr<Stopwatch> stopwatch; ///< Null if the commands could not all be sent singly.
    };

    Sent send();

    struct Step {
        NodeId node = 0;
        Retained<cl_kernel> ownKernel;
        Retained<CommandBuffer> buffer; ///< For what is not a kernel.
        Retained<cl_event> done;
    };

private:
    cl_int enqueue(Step& step) const;
    cl_int enqueueRest(Step& step) const;

    std::uint64_t m_begunAt; ///< Getting ready holds the program up too.
    const Recording& m_recording;
    Edits m_edits;
    cl_command_queue m_programsQueue;
    Retained<cl_command_queue> m_queue;
    Retained<cl_event> m_gate; ///< On our queue, once what the launch has to wait for has ended.
    std::vector<Step> m_steps;
};

} // namespace graphtune
