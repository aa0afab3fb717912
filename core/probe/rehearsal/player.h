#pragma once

#include "core/drivers/opencl_api.h"
#include "core/record/rehearsal.h"

namespace graphtune::rehearsal {

/// A stage's memory objects and kernels on the device, and its commands run on them. Every call throws Error.
class Player {
public:
    Player(Stage stage, std::string_view copies);

    const OpenClApi& api() const { return m_cl; }
    const Command& command(NodeId node) const { return m_stage.commands.at(node); }
    const Memory& memory(std::size_t position) const { return m_stage.memories.at(position); }

    /// Runs all commands several times, starting from the program's data, and gives each one's times.
    std::vector<std::vector<NodeSpan>> timedRuns(const Edits& edits, std::uint64_t count);
    /// Leaves the memory objects as the program's launch would have them just before this node.
    void advanceTo(NodeId node);

    cl_kernel kernelOf(NodeId node) const { return m_kernels.at(node); }
    /// The node's kernel with its arguments, built again with `preamble` before its source.
    cl_kernel rebuiltKernel(NodeId node, const std::string& preamble, const std::string& moreOptions);
    /// Waits for the launch, and returns the driver's answer.
    cl_int launch(cl_kernel kernel, const Sizes& offset, const Sizes& global, const Sizes& local) const;

    std::string read(std::size_t position) const;
    void write(std::size_t position, std::string_view bytes) const;

private:
    std::string_view copyOf(Extent extent) const { return m_copies.substr(extent.offset, extent.bytes); }
    cl_mem create(const Memory& memory) const;
    cl_program build(const Program& program, const std::string& preamble, const std::string& moreOptions);
    cl_kernel kernelIn(cl_program program, const Command& command) const;
    /// Puts the data back into the memory objects of at most this size.
    void rewind(std::uint64_t mostBytes = UINT64_MAX);
    std::vector<NodeSpan> timedRun(const Edits& edits);
    cl_int enqueue(NodeId node, const Edits& edits, cl_event* done) const;

    Stage m_stage;
    std::string_view m_copies;
    OpenClApi m_cl;
    cl_device_id m_device;
    cl_context m_context = nullptr;
    cl_command_queue m_queue = nullptr;
    std::vector<cl_mem> m_memories;
    std::map<std::tuple<const Program*, std::string, std::string>, cl_program> m_builds;
    std::vector<cl_kernel> m_kernels; ///< By NodeId; null for other commands.
    std::optional<NodeId> m_next;     ///< The first command that has not run since the data were put back.
};

} // namespace graphtune::rehearsal
