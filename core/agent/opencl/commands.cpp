#include "core/agent/guard.h"
#include "core/agent/opencl/buffers.h"
#include "core/agent/slots.h"

namespace graphtune {
namespace {

using std::size_t;
using Triple = const size_t*; ///< An origin or a region.
using Word = std::uintptr_t;
using rehearsal::Argument;
using rehearsal::Operation;
using rehearsal::pointee;

/// Keeps the command that `make` describes, if the driver accepted it.
cl_int keep(cl_int status, const CommandSlot& slot, auto make)
{
    if (const auto state = status == CL_SUCCESS ? stateOf(slot.buffer) : nullptr) {
        const std::lock_guard lock(state->mutex);
        if (state->recording && !guarded([&] { state->recording->add(make(), slot); }))
            state->recording->markIncomplete();
    }
    return status;
}

cl_int recordKernel(CommandBuffer buffer, cl_command_queue queue, const cl_properties* properties, cl_kernel kernel,
                    cl_uint dimensions, const size_t* offset, const size_t* global, const size_t* local,
                    cl_uint waitCount, const SyncPoint* waitList, SyncPoint* syncPoint, MutableCommand* handle)
{
    const CommandSlot slot{buffer, queue, properties, waitCount, waitList, syncPoint, handle};
    return keep(commandBuffers().recordKernel(slot, kernel, dimensions, offset, global, local), slot, [&] {
        const auto copy = [&](const size_t* sizes) { return std::vector(sizes, sizes ? sizes + dimensions : sizes); };
        checkCl(cl().clRetainKernel(kernel), "retain a kernel");
        RecordedCommand command;
        command.kind = NodeKind::Kernel;
        command.kernel = {Retained<cl_kernel>(kernel), KernelState::of(kernel), copy(offset), copy(global),
                          copy(local)};
        return command;
    });
}

Argument kept(Argument argument)
{
    return argument;
}
Argument kept(cl_mem memory)
{
    return {Argument::Kind::Memory, reinterpret_cast<Word>(memory)};
}
Argument kept(Triple triple)
{
    return pointee(triple, 3 * sizeof(size_t));
}
Argument kept(const void* address)
{
    return {.number = reinterpret_cast<Word>(address)};
}
Argument kept(size_t number)
{
    return {.number = number};
}

ImageFacts pixels(Triple region)
{
    return {Value(region, region + 3)};
}

RecordedCommand command(NodeKind kind, Operation operation, KindFacts facts, const auto&... arguments)
{
    RecordedCommand recorded;
    recorded.kind = kind;
    recorded.operation = operation;
    recorded.facts = std::move(facts);
    recorded.arguments = {kept(arguments)...};
    return recorded;
}

// Each of these takes the arguments that its command has between the common ones.

RecordedCommand barrier()
{
    return command(NodeKind::Barrier, Operation::None, {});
}
RecordedCommand copyBuffer(cl_mem from, cl_mem to, size_t fromOffset, size_t toOffset, size_t size)
{
    return command(NodeKind::Memcpy, Operation::CopyBuffer, CopyFacts{.bytes = ByteCount{size}}, from, to, fromOffset,
                   toOffset, size);
}
RecordedCommand copyBufferRect(cl_mem from, cl_mem to, Triple fromOrigin, Triple toOrigin, Triple region,
                               size_t fromRow, size_t fromSlice, size_t toRow, size_t toSlice)
{
    return command(NodeKind::Memcpy, Operation::CopyBufferRect,
                   CopyFacts{.bytes = ByteCount{region[0] * region[1] * region[2]}}, from, to, fromOrigin, toOrigin,
                   region, fromRow, fromSlice, toRow, toSlice);
}
RecordedCommand copyBufferToImage(cl_mem from, cl_mem to, size_t fromOffset, Triple toOrigin, Triple region)
{
    return command(NodeKind::Memcpy, Operation::CopyBufferToImage, pixels(region), from, to, fromOffset, toOrigin,
                   region);
}
RecordedCommand copyImage(cl_mem from, cl_mem to, Triple fromOrigin, Triple toOrigin, Triple region)
{
    return command(NodeKind::Memcpy, Operation::CopyImage, pixels(region), from, to, fromOrigin, toOrigin, region);
}
RecordedCommand copyImageToBuffer(cl_mem from, cl_mem to, Triple fromOrigin, Triple region, size_t toOffset)
{
    return command(NodeKind::Memcpy, Operation::CopyImageToBuffer, pixels(region), from, to, fromOrigin, region,
                   toOffset);
}
RecordedCommand fillBuffer(cl_mem buffer, const void* pattern, size_t patternSize, size_t offset, size_t size)
{
    return command(NodeKind::Memset, Operation::FillBuffer, FillFacts{ByteCount{size}}, buffer,
                   pointee(pattern, patternSize), patternSize, offset, size);
}
RecordedCommand fillImage(cl_mem image, const void* colour, Triple origin, Triple region)
{
    const auto format = infoValue<cl_image_format>(cl().clGetImageInfo, image, CL_IMAGE_FORMAT);
    auto channels = pointee(colour, (format.image_channel_order == CL_DEPTH ? 1 : 4) * sizeof(cl_float));
    return command(NodeKind::Memset, Operation::FillImage, pixels(region), image, channels, origin, region);
}
RecordedCommand copySvm(void* to, const void* from, size_t size)
{
    return command(NodeKind::Memcpy, Operation::SharedVirtualMemory, CopyFacts{.bytes = ByteCount{size}}, to, from,
                   size);
}
RecordedCommand fillSvm(void* start, const void* pattern, size_t patternSize, size_t size)
{
    return command(NodeKind::Memset, Operation::SharedVirtualMemory, FillFacts{ByteCount{size}}, start,
                   pointee(pattern, patternSize), patternSize, size);
}

template <auto Describe>
struct Recorder;

template <typename... Middle, RecordedCommand (*Describe)(Middle...)>
struct Recorder<Describe> {
    static inline std::atomic<void*> real;

    static cl_int recordAgain(const CommandSlot& slot, [[maybe_unused]] std::span<const Argument> arguments)
    {
        return [&]<size_t... At>(std::index_sequence<At...>) {
            return commandBuffers().record(real, slot, rehearsal::passed<Middle>(arguments[At])...);
        }(std::index_sequence_for<Middle...>());
    }

    static cl_int withProperties(CommandBuffer buffer, cl_command_queue queue, const cl_properties* properties,
                                 Middle... middle, cl_uint waitCount, const SyncPoint* waitList, SyncPoint* syncPoint,
                                 MutableCommand* handle)
    {
        const CommandSlot slot{buffer, queue, properties, waitCount, waitList, syncPoint, handle};
        return keep(commandBuffers().record(real, slot, middle...), slot, [&] {
            auto command = Describe(middle...);
            command.recordAgain = recordAgain;
            return command;
        });
    }

    static cl_int withoutProperties(CommandBuffer buffer, cl_command_queue queue, Middle... middle, cl_uint waitCount,
                                    const SyncPoint* waitList, SyncPoint* syncPoint, MutableCommand* handle)
    {
        return withProperties(buffer, queue, nullptr, middle..., waitCount, waitList, syncPoint, handle);
    }

    static void* wrap(void* function)
    {
        real = function;
        return commandBuffers().allCommandsTakeProperties() ? reinterpret_cast<void*>(&withProperties)
                                                            : reinterpret_cast<void*>(&withoutProperties);
    }
};

template <std::size_t>
using WordAt = Word;

/// A vendor's own command. All that we know is that the buffer comes first, and that the rest are integers and
/// pointers, so more words are passed on than any such function takes.
template <typename Indices>
struct UnknownRecorder;

template <std::size_t... Index>
struct UnknownRecorder<std::index_sequence<Index...>> {
    static constexpr std::size_t capacity = 32;
    static inline std::array<std::atomic<void*>, capacity> reals;

    template <std::size_t Slot>
    static cl_int enter(CommandBuffer buffer, WordAt<Index>... rest)
    {
        const auto status = reinterpret_cast<decltype(&enter<Slot>)>(reals[Slot].load())(buffer, rest...);
        return keep(status, {.buffer = buffer}, [] { return RecordedCommand(); });
    }

    static void* wrap(void* real)
    {
        static constexpr auto entries = []<std::size_t... Slot>(std::index_sequence<Slot...>) {
            return std::array{&enter<Slot>...};
        }(std::make_index_sequence<capacity>());
        if (const auto slot = claimSlot(reals, real))
            return reinterpret_cast<void*>(entries.at(*slot));
        KernelState::markIncomplete();
        return real;
    }
};

} // namespace

void* commandHook(std::string_view name, void* real)
{
    if (name == "clCommandNDRangeKernelKHR")
        return reinterpret_cast<void*>(&recordKernel);
    const std::map<std::string_view, void* (*)(void*)> known{
        {"clCommandBarrierWithWaitListKHR", Recorder<barrier>::wrap},
        {"clCommandCopyBufferKHR", Recorder<copyBuffer>::wrap},
        {"clCommandCopyBufferRectKHR", Recorder<copyBufferRect>::wrap},
        {"clCommandCopyBufferToImageKHR", Recorder<copyBufferToImage>::wrap},
        {"clCommandCopyImageKHR", Recorder<copyImage>::wrap},
        {"clCommandCopyImageToBufferKHR", Recorder<copyImageToBuffer>::wrap},
        {"clCommandFillBufferKHR", Recorder<fillBuffer>::wrap},
        {"clCommandFillImageKHR", Recorder<fillImage>::wrap},
        {"clCommandSVMMemcpyKHR", Recorder<copySvm>::wrap},
        {"clCommandSVMMemFillKHR", Recorder<fillSvm>::wrap},
    };
    if (const auto found = known.find(name); found != known.end())
        return found->second(real);
    constexpr std::size_t words = 20;
    return name.starts_with("clCommand") ? UnknownRecorder<std::make_index_sequence<words>>::wrap(real) : nullptr;
}

} // namespace graphtune
