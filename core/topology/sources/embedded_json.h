#pragma once

#include "core/base/error.h"
#include "core/base/json_problem.h"

#include <nlohmann/json.hpp>

#include <sstream>
#include <utility>

namespace graphtune {

/// Parses the JSON value that starts at `start`, whatever follows it, and hands it to `read`. Throws Error.
void readEmbeddedJson(std::string_view text, std::size_t start, auto read)
{
    std::istringstream stream{std::string(text.substr(std::min(start, text.size())))};
    try {
        nlohmann::json json;
        stream >> json;
        read(std::as_const(json));
    } catch (const nlohmann::json::parse_error&) {
        throw Error("The JSON is {}.", stream.eof() ? "cut short" : "not valid");
    } catch (const nlohmann::json::exception& error) {
        throw Error("The JSON is not laid out as the tool writes it: {}.", jsonProblem(error));
    }
}

} // namespace graphtune
