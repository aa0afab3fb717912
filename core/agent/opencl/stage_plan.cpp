#include "core/agent/opencl/stage_plan.h"

#include "core/agent/opencl/memory_objects.h"
#include "core/model/labels.h"

namespace graphtune {
namespace {

/// A rehearsal holds up to six copies of a memory object at once.
constexpr std::uint64_t mostRehearsedBytes = 512 << 20;
constexpr std::uint64_t deviceMemoryParts = 16;

struct CannotRehearse : Error {
    explicit CannotRehearse(GroupSizeHazard why) : Error("{}", rehearsalObstacleText(why)), obstacle(why) {}

    GroupSizeHazard obstacle;
};

rehearsal::Image imageOf(cl_mem memory, cl_mem_object_type type)
{
    const auto extent = [&](cl_image_info name) { return infoValue<std::size_t>(cl().clGetImageInfo, memory, name); };
    const auto format = infoValue<cl_image_format>(cl().clGetImageInfo, memory, CL_IMAGE_FORMAT);
    rehearsal::Image image{type, format.image_channel_order, format.image_channel_data_type, {}};
    image.region = {extent(CL_IMAGE_WIDTH), 1, 1};
    if (type != CL_MEM_OBJECT_IMAGE1D)
        image.region[1] = extent(type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? CL_IMAGE_ARRAY_SIZE : CL_IMAGE_HEIGHT);
    if (type == CL_MEM_OBJECT_IMAGE3D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY)
        image.region[2] = extent(type == CL_MEM_OBJECT_IMAGE3D ? CL_IMAGE_DEPTH : CL_IMAGE_ARRAY_SIZE);
    return image;
}

std::size_t defaultStackBytes()
{
    std::size_t bytes = 0;
    if (pthread_attr_t attributes; ::pthread_getattr_default_np(&attributes) == 0) {
        ::pthread_attr_getstacksize(&attributes, &bytes);
        ::pthread_attr_destroy(&attributes);
    }
    return bytes;
}

} // namespace

StagePlan::StagePlan(const Recording& recording) : device(deviceOf(recording.firstQueue()))
{
    if (const auto blocker = recording.blocker(); !blocker.empty())
        throw Refused(blocker);
    if (!recording.hasOneQueue())
        throw CannotRehearse({GroupSizeHazard::Cause::SeveralQueues});
    stage.loader = loaderFile();
    stage.device = describeDevice(device);
    stage.stackBytes = defaultStackBytes();
    for (const auto& recorded : recording.commands())
        stage.commands.push_back(staged(recorded));
    const auto limit =
        std::min(mostRehearsedBytes,
                 infoValue<cl_ulong>(cl().clGetDeviceInfo, device, CL_DEVICE_GLOBAL_MEM_SIZE) / deviceMemoryParts);
    if (bytes > limit)
        throw CannotRehearse({GroupSizeHazard::Cause::TooMuchMemory, std::pair(bytes, limit)});
}

rehearsal::Command StagePlan::staged(const RecordedCommand& recorded)
{
    rehearsal::Command command{recorded.operation, recorded.arguments};
    if (const auto& launch = recorded.kernel) {
        auto* kernel = launch->kernel.get();
        const auto arguments = (readsArgumentsAtLaunch() ? KernelState::of(kernel) : launch->state).arguments();
        command.operation = arguments ? rehearsal::Operation::Kernel : rehearsal::Operation::SharedVirtualMemory;
        command.arguments = arguments.value_or(command.arguments);
        auto* program = infoValue<cl_program>(cl().clGetKernelInfo, kernel, CL_KERNEL_PROGRAM);
        command.program = std::ranges::find(programs, program) - programs.begin();
        if (command.program == programs.size())
            programs.push_back(program);
        command.kernel = infoText(cl().clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME);
        command.offset = launch->offset;
        command.global = launch->global;
        command.local = launch->local;
    }
    if (command.operation == rehearsal::Operation::SharedVirtualMemory)
        throw CannotRehearse({GroupSizeHazard::Cause::SharedVirtualMemory});
    for (auto& argument : command.arguments)
        if (argument.kind == rehearsal::Argument::Kind::Memory)
            argument.number = positionOf(reinterpret_cast<cl_mem>(argument.number));
    return command;
}

std::uint32_t StagePlan::positionOf(cl_mem memory)
{
    if (const auto known = m_positions.find(memory); known != m_positions.end())
        return known->second;
    const auto ask = [&]<typename T>(T /*type*/, cl_mem_info name) {
        return infoValue<T>(cl().clGetMemObjectInfo, memory, name);
    };
    if (!isMemoryObject(memory))
        throw CannotRehearse({GroupSizeHazard::Cause::ForeignMemory});
    constexpr cl_mem_flags kernelAccess = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
    rehearsal::Memory copy;
    copy.flags = ask(cl_mem_flags(), CL_MEM_FLAGS) & kernelAccess;
    copy.content = {bytes, ask(std::size_t(), CL_MEM_SIZE)};
    auto* parent = ask(cl_mem(), CL_MEM_ASSOCIATED_MEMOBJECT);
    if (const auto type = ask(cl_mem_object_type(), CL_MEM_TYPE); type != CL_MEM_OBJECT_BUFFER) {
        if (parent)
            throw CannotRehearse({GroupSizeHazard::Cause::AliasedImage});
        const auto& region = copy.image.emplace(imageOf(memory, type)).region;
        copy.content.bytes = region[0] * region[1] * region[2] *
                             infoValue<std::size_t>(cl().clGetImageInfo, memory, CL_IMAGE_ELEMENT_SIZE);
    } else if (parent) {
        copy.parent = positionOf(parent);
        copy.content.offset = ask(std::size_t(), CL_MEM_OFFSET);
    }
    bytes += parent ? 0 : copy.content.bytes;
    memories.push_back(memory);
    stage.memories.push_back(std::move(copy));
    return m_positions[memory] = memories.size() - 1;
}

GroupSizeHazard rehearsalObstacle(const Recording& recording)
try {
    // A blocked buffer takes no edits at all, and says so itself.
    if (recording.blocker().empty())
        std::ignore = StagePlan(recording);
    return {};
} catch (const CannotRehearse& error) {
    return error.obstacle;
} catch (const Error&) {
    return {GroupSizeHazard::Cause::Undescribed};
}

} // namespace graphtune
