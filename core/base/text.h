#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace graphtune {

std::string_view trimmed(std::string_view text);
std::string lowered(std::string_view text);

/// With "\n" for each "\r\n" and "\r".
std::string withNewlines(std::string_view text);

/// Splits at any of the separators, trims the pieces and drops the empty ones.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

/// Empty unless the whole text is a number.
std::optional<std::int64_t> toInteger(std::string_view text, int base = 10);

/// The finite number that the text starts with, if any.
std::optional<double> leadingNumber(std::string_view text);

/// "1 node", "2 nodes".
std::string counted(std::uint64_t count, std::string_view noun, std::string_view plural = {});
std::string formatDuration(double nanoseconds);
std::string formatBytes(std::uint64_t bytes);

/// The variable's value, or nothing when it is unset.
std::string environmentValue(const char* name);

} // namespace graphtune
