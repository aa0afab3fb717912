// What is known of a node, for each kind of node. Anything that the source did not say is empty.
#pragma once

#include "core/model/attribute.h"

#include <variant>

namespace graphtune {

/// Why an OpenCL kernel's results may depend on its work-group size.
struct GroupSizeHazard {
    enum class Cause : std::uint8_t {
        None,
        // What its source uses.
        GroupIds,
        LocalMemory,
        GroupFunctions,
        Barriers,
        Atomics,
        SideEffects,
        CompilerExtensions,
        Cpp,
        // Why its source cannot be checked.
        NoSource,
        NoDefinition,
        StrangeText,
        PastedNames,
        IncludedFile,
        UnknownDirective,
        RelaxedMaths,
        IncludedByOption,
        UnknownOption,
        // Why another size cannot be rehearsed.
        SeveralQueues,
        TooMuchMemory,
        SharedVirtualMemory,
        ForeignMemory,
        AliasedImage,
        Undescribed,
    };

    Cause cause = Cause::None;
    std::optional<std::pair<std::uint64_t, std::uint64_t>> bytesAndLimit = {}; ///< For TooMuchMemory.

    explicit operator bool() const { return cause != Cause::None; }
    bool operator==(const GroupSizeHazard&) const = default;
};

struct KernelFacts {
    Value grid; ///< Blocks for CUDA, the global size in work-items for OpenCL.
    Value block;
    Value globalOffset; ///< Empty if it is zero.
    std::optional<std::int64_t> dynamicSharedBytes;
    std::optional<std::int64_t> staticSharedBytes;
    std::optional<std::int64_t> summedSharedBytes; ///< Static and dynamic, where the source gives only their sum.
    std::optional<std::int64_t> registers;
    std::optional<std::int64_t> maxGroupSize; ///< Work-items in a group, or blocks in a cluster.
    Value requiredGroup;                      ///< The work-group or cluster shape that it was compiled for.
    std::optional<std::int64_t> maxResidentBlocks;
    bool deviceUpdatable = false;
    GroupSizeHazard groupSizeHazard;

    bool operator==(const KernelFacts&) const = default;
};

struct ByteCount {
    std::uint64_t count = 0;
    bool isRounded = false; ///< To four digits, which is all that captures before format 3 kept of some sizes.

    bool operator==(const ByteCount&) const = default;
};

enum class MemoryType : std::uint8_t { Unknown, Host, Device, Array, Unified, Peer };
/// By MemoryType, as drivers and profilers write a direction such as "HtoD".
constexpr std::string_view memoryLetters = "?HDAUP";

struct CopyFacts {
    MemoryType from = MemoryType::Unknown;
    MemoryType to = MemoryType::Unknown;
    std::optional<ByteCount> bytes = {};
    Value extent = {};                  ///< The width in bytes, the height and the depth.
    std::vector<std::string> gpus = {}; ///< For a copy from one GPU to another, their two PCI addresses.
    std::string otherDirection = {};    ///< The source's word for a direction that we do not know.

    bool operator==(const CopyFacts&) const = default;
};

struct FillFacts {
    std::optional<ByteCount> bytes = {};
    std::optional<std::int64_t> pitch = {};
    std::optional<std::int64_t> elementSize = {};
    std::optional<std::int64_t> width = {}; ///< In elements.
    std::optional<std::int64_t> height = {};

    bool operator==(const FillFacts&) const = default;
};

/// Of an OpenCL copy or fill that involves an image.
struct ImageFacts {
    Value pixels;

    bool operator==(const ImageFacts&) const = default;
};

struct AllocationFacts {
    ByteCount bytes;

    bool operator==(const AllocationFacts&) const = default;
};

struct BatchFacts {
    std::int64_t operations = 0;

    bool operator==(const BatchFacts&) const = default;
};

/// The agent knows neither the type nor the bodies of an Unseen one, because it did not see the node being added.
enum class ConditionalType : std::uint8_t { Unseen, If, While, Switch };

struct ConditionalFacts {
    ConditionalType type = ConditionalType::Unseen;

    bool operator==(const ConditionalFacts&) const = default;
};

struct ChildGraphFacts {
    std::string name; ///< A dump's name for the graph, which means nothing in another file.

    bool operator==(const ChildGraphFacts&) const = default;
};

/// The source's own words for something that we do not know, if it has any.
struct OtherFacts {
    std::string words;

    bool operator==(const OtherFacts&) const = default;
};

/// For the nodes that are not kernels.
using KindFacts = std::variant<OtherFacts, CopyFacts, FillFacts, ImageFacts, AllocationFacts, BatchFacts,
                               ConditionalFacts, ChildGraphFacts>;

/// The node that a traced one was cloned from, by the profiler's ids.
struct SourceNode {
    std::uint32_t graph = 0;
    std::uint32_t node = 0;

    bool operator==(const SourceNode&) const = default;
};

} // namespace graphtune
