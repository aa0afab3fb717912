#include "core/probe/rehearsal/kernel_check.h"

#include "core/probe/rehearsal/random_data.h"

#include <fmt/ranges.h>

#include <ranges>

namespace graphtune::rehearsal {
namespace {

/// Added to the offset of each mirrored launch. PoCL would compile the kernel once more for an offset of zero.
constexpr std::size_t offsetBias = 1;

/// The kernel sees the program's range, whichever part of it is launched.
constexpr const char* mirrorSource = R"(
#define GRAPHTUNE_AXIS(d, x, y, z, beyond) ((size_t)((d) == 0 ? x : (d) == 1 ? y : (d) == 2 ? z : beyond))
size_t graphtune_offset(uint d) {{ return GRAPHTUNE_AXIS(d, {offset}, 0); }}
size_t graphtune_size(uint d) {{ return GRAPHTUNE_AXIS(d, {global}, 1); }}
size_t graphtune_index(uint d) {{ return d < {axes} ? graphtune_size(d) - 1 - (get_global_id(d) - {bias}) : 0; }}
size_t graphtune_id(uint d) {{ return graphtune_offset(d) + graphtune_index(d); }}
size_t graphtune_linear_id(void)
{{
    return (graphtune_index(2) * graphtune_size(1) + graphtune_index(1)) * graphtune_size(0) + graphtune_index(0);
}}
#define get_global_offset graphtune_offset
#define get_global_size graphtune_size
#define get_global_id graphtune_id
#define get_global_linear_id graphtune_linear_id
#line 1
)";

std::string mirrorFor(const Command& command)
{
    auto offset = command.offset;
    auto global = command.global;
    offset.resize(3, 0);
    global.resize(3, 1);
    return fmt::format(fmt::runtime(mirrorSource), fmt::arg("offset", fmt::format("{}UL", fmt::join(offset, "UL, "))),
                       fmt::arg("global", fmt::format("{}UL", fmt::join(global, "UL, "))),
                       fmt::arg("axes", command.global.size()), fmt::arg("bias", offsetBias));
}

/// Near the middle, and a prime, so that it parts neighbours however the kernel groups them.
std::size_t cutIn(std::size_t extent)
{
    const auto isPrime = [](std::size_t number) {
        for (std::size_t divisor = 2; divisor * divisor <= number; ++divisor)
            if (number % divisor == 0)
                return false;
        return true;
    };
    auto cut = extent / 2;
    while (cut > 1 && (cut == 2 || !isPrime(cut)))
        --cut;
    return cut;
}

} // namespace

KernelCheck::KernelCheck(Player& player, NodeId node) : m_player(player), m_node(node), m_command(player.command(node))
{
    for (cl_uint index = 0; index < m_command.arguments.size(); ++index)
        if (const auto& argument = m_command.arguments[index]; argument.kind == Argument::Kind::Memory)
            m_memories.emplace(argument.number, index);
}

void KernelCheck::load(const Contents& contents) const
{
    for (auto content = contents.begin(); const auto position : m_memories | std::views::keys)
        m_player.write(position, *content++);
}

KernelCheck::Contents KernelCheck::readAll() const
{
    Contents contents;
    for (const auto position : m_memories | std::views::keys)
        contents.push_back(m_player.read(position));
    return contents;
}

KernelCheck::Digest KernelCheck::digest() const
{
    Digest hashes;
    for (const auto position : m_memories | std::views::keys)
        hashes.push_back(std::hash<std::string>()(m_player.read(position)));
    return hashes;
}

cl_kernel KernelCheck::mirrored()
{
    if (!m_mirrored)
        m_mirrored = m_player.rebuiltKernel(m_node, mirrorFor(m_command), " -cl-kernel-arg-info -w");
    return m_mirrored;
}

KernelCheck::Contents KernelCheck::randomInput()
{
    for (const auto& [position, parameter] : m_memories) {
        const auto type = infoText(m_player.api().clGetKernelArgInfo, mirrored(), parameter, CL_KERNEL_ARG_TYPE_NAME);
        m_player.write(position, randomContent(m_player.memory(position), type, position));
    }
    // Sub-buffers can overlap.
    return readAll();
}

std::optional<Objection> KernelCheck::onInput(bool random,
                                              const std::function<std::optional<Objection>(const Contents&)>& check)
{
    m_player.advanceTo(m_node);
    const auto own = readAll();
    const auto other = random ? randomInput() : Contents();
    if (!m_expected.contains(random)) {
        checkCl(m_player.launch(m_player.kernelOf(m_node), m_command.offset, m_command.global, m_command.local),
                "run the kernel");
        m_expected[random] = digest();
    }
    const auto objection = check(random ? other : own);
    load(own);
    return objection;
}

std::optional<Objection> KernelCheck::ofSize(const Sizes& local, bool onRandomData)
{
    return onInput(onRandomData, [&](const Contents& input) -> std::optional<Objection> {
        load(input);
        if (m_player.launch(m_player.kernelOf(m_node), m_command.offset, m_command.global, local) != CL_SUCCESS)
            return Objection::Refused;
        return digest() == m_expected[onRandomData] ? std::nullopt : std::optional(Objection::OtherBytes);
    });
}

void KernelCheck::runMirrored(const Contents& input, std::size_t axis, std::size_t first, std::size_t end)
{
    Sizes offset(m_command.global.size(), offsetBias);
    auto global = m_command.global;
    offset[axis] += first;
    global[axis] = end - first;
    load(input);
    checkCl(m_player.launch(mirrored(), offset, global, Sizes(global.size(), 1)), "run the kernel in another order");
}

KernelCheck::Digest KernelCheck::digestOfParts(const Contents& input, std::size_t axis)
{
    const auto extent = m_command.global[axis];
    const auto cut = extent - cutIn(extent);
    runMirrored(input, axis, 0, cut);
    auto merged = readAll();
    runMirrored(input, axis, cut, extent);
    Digest hashes;
    for (const auto position : m_memories | std::views::keys) {
        const auto second = m_player.read(position);
        const char* before = input[hashes.size()].data();
        auto& both = merged[hashes.size()];
        char* first = both.data();
        for (std::size_t at = 0, size = second.size(); at < size; ++at)
            first[at] = first[at] == before[at] ? second.c_str()[at] : first[at];
        hashes.push_back(std::hash<std::string>()(both));
    }
    return hashes;
}

std::optional<Objection> KernelCheck::ofOrder(bool onRandomData)
{
    return onInput(onRandomData, [&](const Contents& input) {
        runMirrored(input, 0, 0, m_command.global.at(0));
        bool isSame = digest() == m_expected[onRandomData];
        for (std::size_t axis = 0; isSame && axis < m_command.global.size(); ++axis)
            isSame = m_command.global[axis] < 2 || digestOfParts(input, axis) == m_expected[onRandomData];
        return isSame ? std::nullopt : std::optional(Objection::DependsOnOrder);
    });
}

} // namespace graphtune::rehearsal
