#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace graphtune {

/// The text with "\n" for every line end and a space for every non-breaking one; nothing if it is so already.
/// Throws Error if it is binary or UTF-16.
std::optional<std::string> madePlain(std::string_view text);

} // namespace graphtune
