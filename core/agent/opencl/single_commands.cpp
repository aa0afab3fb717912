#include "core/agent/opencl/single_commands.h"

#include "core/agent/guard.h"
#include "core/base/clock.h"

namespace graphtune {
namespace {

/// Null on failure.
Retained<cl_event> markerAfter(cl_command_queue queue, std::span<const cl_event> events)
{
    cl_event marker = nullptr;
    cl().clEnqueueMarkerWithWaitList(queue, static_cast<cl_uint>(events.size()),
                                     events.empty() ? nullptr : events.data(), &marker);
    return Retained<cl_event>(marker);
}

class CommandStopwatch final : public CallbackStopwatch {
public:
    CommandStopwatch(std::uint64_t enqueuedAt, Retained<cl_event> gate, std::vector<SingleCommands::Step> steps)
        : CallbackStopwatch(enqueuedAt, gate.get(), steps.back().done.get()), m_gate(std::move(gate)),
          m_steps(std::move(steps))
    {
    }

    std::optional<Record> nodeTimes(GraphId graph, const Sample& launch) override
    {
        const auto timeOf = [](const Retained<cl_event>& event, cl_profiling_info which) {
            return infoValue<cl_ulong>(cl().clGetEventProfilingInfo, event.get(), which);
        };
        NodeTimes times{graph, launch.launch, {}, launch.arm == Arm::Variant ? launch.trial : 0};
        auto previousEnd = timeOf(m_gate, CL_PROFILING_COMMAND_END);
        std::optional<cl_ulong> origin;
        for (const auto& step : m_steps) {
            // A buffer's event starts only after its command.
            const auto start = step.buffer ? previousEnd : timeOf(step.done, CL_PROFILING_COMMAND_START);
            previousEnd = timeOf(step.done, CL_PROFILING_COMMAND_END);
            if (start == 0 || previousEnd < start || start < origin)
                continue;
            origin = origin.value_or(start);
            times.spans.push_back({step.node, start - *origin, previousEnd - start, 0});
        }
        return times.spans.empty() ? Record(Noted{"The OpenCL driver gave no times for the commands."}) : times;
    }

private:
    Retained<cl_event> m_gate;
    std::vector<SingleCommands::Step> m_steps;
};

} // namespace

SingleCommands::SingleCommands(const Recording& recording, Edits edits, cl_command_queue programsQueue,
                               std::span<const cl_event> waitList)
    : m_begunAt(steadyNanoseconds()), m_recording(recording), m_edits(std::move(edits)), m_programsQueue(programsQueue)
{
    if (const auto blocker = recording.blocker(); !blocker.empty() || !recording.hasOneQueue())
        throw Error("{}", blocker.empty() ? "The buffer spans several queues." : blocker);
    const auto queueInfo = cl().clGetCommandQueueInfo;
    auto* context = infoValue<cl_context>(queueInfo, programsQueue, CL_QUEUE_CONTEXT);
    cl_int status = CL_SUCCESS;
    m_queue.reset(cl().clCreateCommandQueue(context, infoValue<cl_device_id>(queueInfo, programsQueue, CL_QUEUE_DEVICE),
                                            CL_QUEUE_PROFILING_ENABLE, &status));
    checkCl(status, "create a profiling queue");
    for (NodeId id = 0; id < recording.commands().size(); ++id) {
        if (const auto& command = recording.commands()[id]; command.kernel)
            m_steps.push_back({id, command.kernel->ownKernel(), nullptr, nullptr});
        else if (command.kind != NodeKind::Barrier)
            m_steps.push_back({id, nullptr, recording.replicatePart(id, id + 1, m_queue.get(), {}), nullptr});
    }
    if (m_steps.empty())
        throw Error("The buffer does no work.");

    // With an empty list, a marker would also wait for what an out-of-order queue lets the buffer overtake.
    const Retained<cl_event> ready(cl().clCreateUserEvent(context, &status));
    checkCl(status, "create an event");
    checkCl(cl().clSetUserEventStatus(ready.get(), CL_COMPLETE), "complete an event");
    std::vector<cl_event> awaited(waitList.begin(), waitList.end());
    awaited.push_back(ready.get());
    const auto earlierWork = markerAfter(programsQueue, awaited);
    if (earlierWork && cl().clFlush(programsQueue) == CL_SUCCESS)
        m_gate = markerAfter(m_queue.get(), std::array{earlierWork.get()});
    if (!m_gate)
        throw Error("The driver could not make one queue wait for another.");
}

cl_int SingleCommands::enqueue(Step& step) const
{
    cl_event done = nullptr;
    cl_int status = CL_OUT_OF_HOST_MEMORY;
    const auto& launch = m_recording.commands()[step.node].kernel;
    guarded([&] {
        status = step.buffer
                     ? commandBuffers().enqueue(0, nullptr, step.buffer.get(), 0, nullptr, &done)
                     : cl().clEnqueueNDRangeKernel(
                           m_queue.get(), step.ownKernel ? step.ownKernel.get() : launch->kernel.get(),
                           static_cast<cl_uint>(launch->global.size()), orNull(launch->offset), orNull(launch->global),
                           orNull(launch->localUnder(m_edits, step.node)), 0, nullptr, &done);
    });
    step.done.reset(done);
    return status;
}

// The commands before this one are on their way, so the program's own buffer would run them twice.
cl_int SingleCommands::enqueueRest(Step& step) const
{
    const auto end = static_cast<NodeId>(m_recording.commands().size());
    return guarded([&] { step.buffer = m_recording.replicatePart(step.node, end, m_queue.get(), {}); })
               ? enqueue(step)
               : CL_OUT_OF_RESOURCES;
}

SingleCommands::Sent SingleCommands::send()
{
    const auto refused = std::ranges::find_if(m_steps, [&](Step& step) { return enqueue(step) != CL_SUCCESS; });
    const bool singly = refused == m_steps.end();
    Sent sent;
    sent.status = singly ? CL_SUCCESS : enqueueRest(*refused);
    auto* last = (singly ? m_steps.back() : *refused).done.get();
    if (last && cl().clFlush(m_queue.get()) == CL_SUCCESS)
        sent.done = markerAfter(m_programsQueue, {&last, 1});
    if (!sent.done || !singly)
        cl().clFinish(m_queue.get());
    if (!sent.done && last && cl().clRetainEvent(last) == CL_SUCCESS)
        sent.done.reset(last);
    if (singly)
        guarded([&] {
            sent.stopwatch = std::make_unique<CommandStopwatch>(m_begunAt, std::move(m_gate), std::move(m_steps));
        });
    return sent;
}

} // namespace graphtune
