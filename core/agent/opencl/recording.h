#pragma once

#include "core/agent/opencl/kernel_state.h"
#include "core/graph/edits.h"

#include <functional>

namespace graphtune {

struct KernelCommand {
    Retained<cl_kernel> kernel;
    KernelState state;
    std::vector<std::size_t> offset; ///< These three are empty where the program passed null.
    std::vector<std::size_t> global;
    std::vector<std::size_t> local;
};

struct RecordedCommand {
    NodeKind kind = NodeKind::Unknown;
    std::string detail;
    std::optional<KernelCommand> kernel;
    std::function<cl_int(const CommandSlot&)> recordAgain; ///< For the other kinds that we know.

    cl_command_queue queue = nullptr;
    std::vector<cl_properties> properties;
    std::vector<NodeId> dependencies;
};

struct Replica {
    Retained<CommandBuffer> buffer;
    std::vector<MutableCommand> handles; ///< By NodeId, for the kernels of a mutable replica.
};

/// The calls that made one command buffer, kept so that it can be made again.
class Recording {
public:
    Recording(std::span<const cl_command_queue> queues, const cl_properties* properties);

    /// After the driver has accepted the command.
    void add(RecordedCommand command, const CommandSlot& slot);
    /// After a failure to keep a command.
    void markIncomplete() { m_incomplete = true; }

    Graph describe() const;

    /// Why no replica can be trusted to do the same as the program's buffer; empty if one can.
    std::string blocker() const;

    /// A finalized buffer with the same commands, but for the edits. Throws Error.
    Replica replicate(const Edits& edits, bool isMutable) const;

    cl_command_queue firstQueue() const { return m_queues.front(); }
    bool allowsSimultaneousUse() const { return (m_flags & command_buffer::simultaneousUse) != 0; }

private:
    cl_command_queue queueOf(const RecordedCommand& command) const
    {
        return command.queue ? command.queue : firstQueue();
    }
    std::vector<Edge> edges() const;

    std::vector<cl_command_queue> m_queues;
    cl_bitfield m_flags = 0;
    std::vector<cl_properties> m_otherProperties;
    std::vector<RecordedCommand> m_commands;
    std::map<SyncPoint, NodeId> m_syncPoints;
    bool m_incomplete = false;
};

} // namespace graphtune
