#pragma once

#include <fmt/format.h>

#include <cerrno>
#include <expected>
#include <stdexcept>
#include <string>
#include <system_error>

namespace graphtune {

/// A failure whose message is written for the user.
class Error : public std::runtime_error {
public:
    template <typename... Args>
    explicit Error(fmt::format_string<Args...> format, Args&&... args)
        : std::runtime_error(fmt::format(format, std::forward<Args>(args)...))
    {
    }
};

constexpr const char* outOfMemory = "There is not enough memory for this.";

/// For input that is often wrong, such as a value that is still being typed.
template <typename T>
using Parsed = std::expected<T, std::string>;

inline std::string systemMessage(int number = errno)
{
    return std::generic_category().message(number);
}

} // namespace graphtune
