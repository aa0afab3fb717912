#pragma once

#include <string_view>

namespace graphtune::test {

/// Gives the input to the named parser, and what that accepts to the code that would use it next. Returns whether it
/// was accepted. Any exception is a fault.
bool feedParser(std::string_view parser, std::string_view input);

} // namespace graphtune::test
