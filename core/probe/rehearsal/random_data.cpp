#include "core/probe/rehearsal/random_data.h"

#include "core/base/hash.h"
#include "core/drivers/opencl_api.h"

#include <cstring>

namespace graphtune::rehearsal {
namespace {

/// Eight bytes of elements: which of their bits are random, and which are set.
struct Pattern {
    std::string_view type;
    std::uint64_t random = 0;
    std::uint64_t set = 0;
};

constexpr std::array patterns{
    Pattern{"float", 0x00ff'ffff'00ff'ffff, 0x3f00'0000'3f00'0000},
    Pattern{"double", 0x001f'ffff'ffff'ffff, 0x3fe0'0000'0000'0000},
    Pattern{"half", 0x07ff'07ff'07ff'07ff, 0x3800'3800'3800'3800},
    Pattern{"char", 0x0303'0303'0303'0303},
    Pattern{"short", 0x0003'0003'0003'0003},
    Pattern{"int", 0x0000'0003'0000'0003},
    Pattern{"long", 3},
};

std::string_view elementType(const Memory& memory, std::string_view typeName)
{
    if (const auto& image = memory.image)
        return image->channelType == CL_FLOAT ? "float" : image->channelType == CL_HALF_FLOAT ? "half" : "char";
    for (const std::string_view prefix : {"unsigned ", "u"})
        typeName.remove_prefix(typeName.starts_with(prefix) ? prefix.size() : 0);
    return typeName.substr(0, typeName.find_first_of("123468 *"));
}

} // namespace

std::string randomContent(const Memory& memory, std::string_view typeName, std::uint64_t seed)
{
    // A type with a name of the program's own is most often made of floats.
    const auto known = std::ranges::find(patterns, elementType(memory, typeName), &Pattern::type);
    const auto& pattern = known == patterns.end() ? patterns[0] : *known;
    std::string content(memory.content.bytes + sizeof(std::uint64_t), '\0');
    Hash random;
    random.add(seed);
    for (std::size_t at = 0; at < memory.content.bytes; at += sizeof(std::uint64_t)) {
        const std::uint64_t word = (random.add(at).value() & pattern.random) | pattern.set;
        std::memcpy(&content[at], &word, sizeof word);
    }
    content.resize(memory.content.bytes);
    return content;
}

} // namespace graphtune::rehearsal
