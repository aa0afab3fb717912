#pragma once

#include "core/model/rules/edit_spec.h"
#include "core/session/session.h"

namespace graphtune {

constexpr const char* demoName = "graphtune-demo";

/// Options that run the bundled demo with these arguments.
SessionOptions demoSession(const std::vector<std::string>& arguments = {}, const std::string& host = {});

/// An edit that is worth trying on the demo. Only measuring tells whether it helps on a given device.
EditSpec demoSuggestion(Backend backend);

} // namespace graphtune
