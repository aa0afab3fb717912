// A rehearsal runs an OpenCL command buffer's commands in a child process, on copies of its memory objects. The agent
// describes the buffer to the child once, as a Stage, and then asks for one Step at a time. So if the child dies, the
// agent knows what it died of.
#pragma once

#include "core/record/records.h"

namespace graphtune::rehearsal {

/// The probe's argument that makes it such a child. Its standard input is the socket, and its standard output is the
/// file that holds the copies.
constexpr std::string_view job = "rehearse-opencl";

using Sizes = std::vector<std::size_t>;

/// A part of the file of copies.
struct Extent {
    std::uint64_t offset = 0;
    std::uint64_t bytes = 0;
};

struct Image {
    std::uint32_t type = 0;
    std::uint32_t channelOrder = 0;
    std::uint32_t channelType = 0;
    Sizes region; ///< Three numbers, as a copy of the whole image takes them.
};

struct Memory {
    std::uint64_t flags = 0;
    /// For a sub-buffer, the offset is from the start of its parent, which comes earlier in the list.
    Extent content;
    std::optional<std::uint32_t> parent;
    std::optional<Image> image;
};

struct Argument {
    enum class Kind {
        Number,  ///< To a kernel, the size of local memory or of a null buffer.
        Bytes,   ///< What a pointer points to.
        Memory,  ///< `number` is a position in Stage::memories, or the handle until the command is staged.
        Sampler, ///< `bytes` holds a SamplerMode.
    };

    Kind kind = Kind::Number;
    std::uint64_t number = 0;
    std::vector<std::uint8_t> bytes = {};

    auto operator<=>(const Argument&) const = default;
};

struct SamplerMode {
    std::uint32_t normalized = 0;
    std::uint32_t addressing = 0;
    std::uint32_t filter = 0;
};

enum class Operation {
    None,
    Kernel,
    CopyBuffer,
    CopyBufferRect,
    CopyBufferToImage,
    CopyImage,
    CopyImageToBuffer,
    FillBuffer,
    FillImage,
    SharedVirtualMemory, ///< Never staged: its data can hold the program's addresses.
};

struct Command {
    Operation operation = Operation::None;
    std::vector<Argument> arguments;
    // The rest is for kernels. The sizes are empty where the program passed null.
    std::uint32_t program = 0;
    std::string kernel = {};
    Sizes offset = {};
    Sizes global = {};
    Sizes local = {};

    auto operator<=>(const Command&) const = default;
};

struct Program {
    bool isBinary = false;
    Extent code;
    Extent options;
};

struct Stage {
    std::string loader; ///< The program's own, which may know other drivers than the system's.
    Device device;
    std::uint64_t stackBytes = 0; ///< Of the program's threads.
    std::vector<Memory> memories;
    std::vector<Program> programs;
    std::vector<Command> commands; ///< By NodeId.
};

struct Step {
    enum class Kind {
        Time,  ///< Runs all commands with the edits: once to warm up, and then `runs` times.
        Order, ///< Do the node's work-items give the same bytes in any order?
        Size,  ///< Does the node give the same bytes with its edit?
    };

    Kind kind = Kind::Time;
    Edits edits = {};
    std::uint64_t runs = 0;
    NodeId node = 0;
    /// In place of the program's data, which may be too plain to show anything: zeros add up in any order.
    bool onRandomData = false;
};

struct Answer {
    std::string failure = {}; ///< Why the step could not be taken.
    std::optional<Objection> objection = {};
    std::vector<std::vector<NodeSpan>> runs = {};
};

/// Each is one line of JSON. The decoders throw Error.
std::string encode(const Stage& stage);
std::string encode(const Step& step);
std::string encode(const Answer& answer);
Stage decodeStage(std::string_view text);
Step decodeStep(std::string_view text);
Answer decodeAnswer(std::string_view text);

/// The command's work-group size, as the edits have it for node `id`.
Sizes localSize(const Sizes& own, const Edits& edits, NodeId id);

/// A copy of what a pointer points to, which the program may reuse after its call.
inline Argument pointee(const void* start, std::size_t size, Argument::Kind kind = Argument::Kind::Bytes)
{
    const auto* bytes = static_cast<const std::uint8_t*>(start);
    return {kind, 0, {bytes, bytes ? bytes + size : bytes}};
}

/// An argument of a copy or a fill, as its function takes it.
template <typename T>
T passed(const Argument& argument)
{
    if constexpr (std::is_pointer_v<T>)
        return argument.bytes.empty() ? reinterpret_cast<T>(argument.number)
                                      : reinterpret_cast<T>(const_cast<std::uint8_t*>(argument.bytes.data()));
    else
        return static_cast<T>(argument.number);
}

} // namespace graphtune::rehearsal
