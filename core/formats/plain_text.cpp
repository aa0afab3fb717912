#include "core/formats/plain_text.h"

#include "core/base/error.h"
#include "core/base/text.h"

namespace graphtune {

std::optional<std::string> madePlain(std::string_view text)
{
    constexpr std::string_view nonBreakingSpace = "\u00A0";
    if (text.contains('\0'))
        throw Error("It is binary or UTF-16. Graphtune opens its own captures, and text that is saved as UTF-8.");
    if (!text.contains('\r') && !text.contains(nonBreakingSpace))
        return std::nullopt;
    std::string plain;
    plain.reserve(text.size());
    for (auto at = text.find(nonBreakingSpace); at != std::string_view::npos; at = text.find(nonBreakingSpace)) {
        plain.append(withNewlines(text.substr(0, at))).push_back(' ');
        text.remove_prefix(at + nonBreakingSpace.size());
    }
    return plain + withNewlines(text);
}

} // namespace graphtune
