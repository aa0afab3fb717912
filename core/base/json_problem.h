#pragma once

#include <nlohmann/json.hpp>

namespace graphtune {

/// The message without the library's "[json.exception.…] " before it.
inline std::string_view jsonProblem(const nlohmann::json::exception& error)
{
    const std::string_view message = error.what();
    return message.substr(message.find("] ") + 2);
}

} // namespace graphtune
