#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>

namespace graphtune {

std::string_view trimmed(std::string_view text)
{
    constexpr std::string_view blanks = " \t\r\n";
    const auto first = text.find_first_not_of(blanks);
    if (first == std::string_view::npos)
        return {};
    return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string lowered(std::string_view text)
{
    std::string result(text);
    std::ranges::transform(result, result.begin(), [](unsigned char c) { return std::tolower(c); });
    return result;
}

std::string withNewlines(std::string_view text)
{
    std::string result;
    result.reserve(text.size());
    for (std::size_t at = 0; at < text.size(); ++at)
        if (!text.substr(at).starts_with("\r\n"))
            result += text[at] == '\r' ? '\n' : text[at];
    return result;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators)
{
    std::vector<std::string_view> pieces;
    while (!text.empty()) {
        const auto end = std::min(text.find_first_of(separators), text.size());
        if (const auto piece = trimmed(text.substr(0, end)); !piece.empty())
            pieces.push_back(piece);
        text.remove_prefix(std::min(end + 1, text.size()));
    }
    return pieces;
}

std::optional<std::int64_t> toInteger(std::string_view text, int base)
{
    text = trimmed(text);
    std::int64_t number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base);
    if (error != std::errc() || end != text.end())
        return std::nullopt;
    return number;
}

std::optional<double> leadingNumber(std::string_view text)
{
    double number = 0;
    const bool parsed = std::from_chars(text.begin(), text.end(), number).ec == std::errc();
    return parsed && std::isfinite(number) ? std::optional(number) : std::nullopt;
}

std::string counted(std::uint64_t count, std::string_view noun, std::string_view plural)
{
    if (count == 1)
        return fmt::format("1 {}", noun);
    return plural.empty() ? fmt::format("{} {}s", count, noun) : fmt::format("{} {}", count, plural);
}

std::string formatDuration(double nanoseconds)
{
    if (nanoseconds < 999.5e3)
        return fmt::format("{:.3g} µs", nanoseconds / 1e3);
    if (nanoseconds < 999.5e6)
        return fmt::format("{:.3g} ms", nanoseconds / 1e6);
    return fmt::format("{:.2f} s", nanoseconds / 1e9);
}

std::string formatBytes(std::uint64_t bytes)
{
    auto amount = static_cast<double>(bytes);
    const char* unit = "B";
    for (const char* larger : {"KiB", "MiB", "GiB"}) {
        if (amount < 1024)
            break;
        amount /= 1024;
        unit = larger;
    }
    return fmt::format("{:.4g} {}", amount, unit);
}

std::string environmentValue(const char* name)
{
    const char* value = std::getenv(name);
    return value ? value : "";
}

} // namespace graphtune
