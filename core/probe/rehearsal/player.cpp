#include "core/probe/rehearsal/player.h"

#include "core/drivers/sub_devices.h"
#include "core/model/rules/kernel_source.h"

#include <cstring>
#include <utility>

namespace graphtune::rehearsal {
namespace {

constexpr std::array<std::size_t, 3> imageOrigin{};

cl_device_id deviceLike(const OpenClApi& cl, const Device& wanted)
{
    auto* device = findDevice(cl, wanted.address, wanted.name);
    // The driver's own choice of a size depends on the compute units.
    const auto units = infoValue<cl_uint>(cl.clGetDeviceInfo, device, CL_DEVICE_MAX_COMPUTE_UNITS);
    if (wanted.computeUnits < units)
        return createSubDevices(cl, device, {SplitMode::ByCounts, {*wanted.computeUnits}, {}}).at(0);
    return device;
}

/// Calls one of the clEnqueue functions, whose own arguments are followed by an empty wait list and an event.
template <typename... Parameters>
cl_int enqueueWith(cl_int (*function)(cl_command_queue, Parameters...), cl_command_queue queue,
                   std::vector<Argument> arguments, cl_event* done)
{
    arguments.resize(sizeof...(Parameters));
    arguments.back().number = reinterpret_cast<std::uintptr_t>(done);
    return [&]<std::size_t... At>(std::index_sequence<At...>) {
        return function(queue, passed<Parameters>(arguments[At])...);
    }(std::index_sequence_for<Parameters...>());
}

} // namespace

Player::Player(Stage stage, std::string_view copies)
    : m_stage(std::move(stage)), m_copies(copies), m_cl(openOpenCl(m_stage.loader)),
      m_device(deviceLike(m_cl, m_stage.device))
{
    cl_int status = CL_SUCCESS;
    m_context = m_cl.clCreateContext(nullptr, 1, &m_device, nullptr, nullptr, &status);
    checkCl(status, "create a context");
    const std::array<cl_queue_properties, 3> profiled{CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
    m_queue = m_cl.clCreateCommandQueueWithProperties(m_context, m_device, profiled.data(), &status);
    checkCl(status, "create a queue");
    for (const auto& memory : m_stage.memories)
        m_memories.push_back(create(memory));
    for (const auto& command : m_stage.commands)
        m_kernels.push_back(command.operation == Operation::Kernel
                                ? kernelIn(build(m_stage.programs.at(command.program), {}, {}), command)
                                : nullptr);
}

cl_mem Player::create(const Memory& memory) const
{
    cl_int status = CL_SUCCESS;
    cl_mem created = nullptr;
    if (memory.parent) {
        const cl_buffer_region region{memory.content.offset, memory.content.bytes};
        created = m_cl.clCreateSubBuffer(m_memories.at(*memory.parent), memory.flags, CL_BUFFER_CREATE_TYPE_REGION,
                                         &region, &status);
    } else if (const auto& image = memory.image) {
        const cl_image_format format{image->channelOrder, image->channelType};
        cl_image_desc shape{};
        shape.image_type = image->type;
        shape.image_width = image->region.at(0);
        shape.image_height = image->region.at(1);
        shape.image_depth = image->region.at(2);
        shape.image_array_size = image->region.at(image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? 1 : 2);
        created = m_cl.clCreateImage(m_context, memory.flags, &format, &shape, nullptr, &status);
    } else {
        created = m_cl.clCreateBuffer(m_context, memory.flags, memory.content.bytes, nullptr, &status);
    }
    checkCl(status, "allocate a copy");
    return created;
}

cl_program Player::build(const Program& program, const std::string& preamble, const std::string& moreOptions)
{
    auto& built = m_builds[{&program, preamble, moreOptions}];
    if (built)
        return built;
    const auto own = copyOf(program.code);
    const auto code = preamble.empty() ? std::string(own) : preamble + std::string(withoutByteOrderMark(own));
    const char* text = code.c_str();
    const auto* bytes = reinterpret_cast<const unsigned char*>(text);
    const auto size = code.size();
    cl_int status = CL_SUCCESS;
    auto* created = program.isBinary
                        ? m_cl.clCreateProgramWithBinary(m_context, 1, &m_device, &size, &bytes, nullptr, &status)
                        : m_cl.clCreateProgramWithSource(m_context, 1, &text, &size, &status);
    checkCl(status, "create a program");
    const auto options = std::string(copyOf(program.options)) + moreOptions;
    checkCl(m_cl.clBuildProgram(created, 1, &m_device, options.c_str(), nullptr, nullptr), "build a program again");
    return built = created;
}

cl_kernel Player::kernelIn(cl_program program, const Command& command) const
{
    cl_int status = CL_SUCCESS;
    auto* kernel = m_cl.clCreateKernel(program, command.kernel.c_str(), &status);
    checkCl(status, "create a kernel");
    for (cl_uint index = 0; const auto& [kind, number, bytes] : command.arguments) {
        const auto set = [&](std::size_t size, const void* value) {
            checkCl(m_cl.clSetKernelArg(kernel, index++, size, value), "set an argument");
        };
        if (kind == Argument::Kind::Number) {
            set(number, nullptr);
        } else if (kind == Argument::Kind::Bytes) {
            set(bytes.size(), bytes.data());
        } else if (kind == Argument::Kind::Memory) {
            set(sizeof(void*), static_cast<const void*>(&m_memories.at(number)));
        } else {
            SamplerMode mode;
            std::memcpy(static_cast<void*>(&mode), bytes.data(), sizeof mode);
            auto* sampler = m_cl.clCreateSampler(m_context, mode.normalized, mode.addressing, mode.filter, &status);
            checkCl(status, "create a sampler");
            set(sizeof(void*), static_cast<const void*>(&sampler));
        }
    }
    return kernel;
}

cl_kernel Player::rebuiltKernel(NodeId node, const std::string& preamble, const std::string& moreOptions)
{
    return kernelIn(build(m_stage.programs.at(command(node).program), preamble, moreOptions), command(node));
}

std::string Player::read(std::size_t position) const
{
    std::string bytes(memory(position).content.bytes, '\0');
    const auto& image = memory(position).image;
    checkCl(image ? m_cl.clEnqueueReadImage(m_queue, m_memories[position], CL_TRUE, imageOrigin.data(),
                                            image->region.data(), 0, 0, bytes.data(), 0, nullptr, nullptr)
                  : m_cl.clEnqueueReadBuffer(m_queue, m_memories[position], CL_TRUE, 0, bytes.size(), bytes.data(), 0,
                                             nullptr, nullptr),
            "read a copy");
    return bytes;
}

void Player::write(std::size_t position, std::string_view bytes) const
{
    const auto& image = memory(position).image;
    checkCl(image ? m_cl.clEnqueueWriteImage(m_queue, m_memories[position], CL_TRUE, imageOrigin.data(),
                                             image->region.data(), 0, 0, bytes.data(), 0, nullptr, nullptr)
                  : m_cl.clEnqueueWriteBuffer(m_queue, m_memories[position], CL_TRUE, 0, bytes.size(), bytes.data(), 0,
                                              nullptr, nullptr),
            "write a copy");
}

void Player::rewind(std::uint64_t mostBytes)
{
    m_next.reset();
    for (std::size_t position = 0; position < m_memories.size(); ++position)
        if (!memory(position).parent && memory(position).content.bytes <= mostBytes)
            write(position, copyOf(memory(position).content));
}

cl_int Player::enqueue(NodeId node, const Edits& edits, cl_event* done) const
{
    const auto& staged = command(node);
    const auto call = [&](auto* function) {
        auto arguments = staged.arguments;
        for (auto& argument : arguments)
            if (argument.kind == Argument::Kind::Memory)
                argument.number = reinterpret_cast<std::uintptr_t>(m_memories.at(argument.number));
        return enqueueWith(function, m_queue, std::move(arguments), done);
    };
    switch (staged.operation) {
    case Operation::Kernel:
        return m_cl.clEnqueueNDRangeKernel(m_queue, m_kernels[node], staged.global.size(), orNull(staged.offset),
                                           orNull(staged.global), orNull(localSize(staged.local, edits, node)), 0,
                                           nullptr, done);
    case Operation::CopyBuffer:
        return call(m_cl.clEnqueueCopyBuffer);
    case Operation::CopyBufferRect:
        return call(m_cl.clEnqueueCopyBufferRect);
    case Operation::CopyBufferToImage:
        return call(m_cl.clEnqueueCopyBufferToImage);
    case Operation::CopyImage:
        return call(m_cl.clEnqueueCopyImage);
    case Operation::CopyImageToBuffer:
        return call(m_cl.clEnqueueCopyImageToBuffer);
    case Operation::FillBuffer:
        return call(m_cl.clEnqueueFillBuffer);
    case Operation::FillImage:
        return call(m_cl.clEnqueueFillImage);
    case Operation::None:
    case Operation::SharedVirtualMemory:
        break;
    }
    return CL_SUCCESS;
}

cl_int Player::launch(cl_kernel kernel, const Sizes& offset, const Sizes& global, const Sizes& local) const
{
    const auto status = m_cl.clEnqueueNDRangeKernel(m_queue, kernel, global.size(), orNull(offset), orNull(global),
                                                    orNull(local), 0, nullptr, nullptr);
    return status == CL_SUCCESS ? m_cl.clFinish(m_queue) : status;
}

void Player::advanceTo(NodeId node)
{
    if (!m_next || *m_next > node)
        rewind();
    for (auto next = std::exchange(m_next, {}).value_or(0); next < node; ++next)
        checkCl(enqueue(next, {}, nullptr), fmt::format("run node {}", next));
    m_next = node;
}

// Putting all data back leaves the caches unlike those of the program's launches, so that is done once, before a
// warm-up. Small objects go back each time, since they hold the counters that a program resets between its launches.
std::vector<std::vector<NodeSpan>> Player::timedRuns(const Edits& edits, std::uint64_t count)
{
    constexpr std::uint64_t smallBytes = 64 << 10;
    rewind();
    timedRun(edits);
    std::vector<std::vector<NodeSpan>> runs;
    while (runs.size() < count) {
        rewind(smallBytes);
        runs.push_back(timedRun(edits));
    }
    return runs;
}

std::vector<NodeSpan> Player::timedRun(const Edits& edits)
{
    std::vector<cl_event> events(m_kernels.size());
    for (NodeId node = 0; node < events.size(); ++node)
        checkCl(enqueue(node, edits, &events[node]), fmt::format("run node {}", node));
    checkCl(m_cl.clFinish(m_queue), "finish the commands");
    std::vector<NodeSpan> spans;
    std::optional<cl_ulong> origin;
    for (NodeId node = 0; node < events.size(); ++node) {
        if (!events[node])
            continue;
        const auto start = infoValue<cl_ulong>(m_cl.clGetEventProfilingInfo, events[node], CL_PROFILING_COMMAND_START);
        const auto end = infoValue<cl_ulong>(m_cl.clGetEventProfilingInfo, events[node], CL_PROFILING_COMMAND_END);
        m_cl.clReleaseEvent(events[node]);
        if (start == 0 || end < start || start < origin)
            continue;
        origin = origin.value_or(start);
        spans.push_back({node, start - *origin, end - start, 0});
    }
    return spans;
}

} // namespace graphtune::rehearsal
