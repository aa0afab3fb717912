#pragma once

#include "core/record/rehearsal.h"

namespace graphtune::rehearsal {

/// The same content for the same arguments. Floating-point elements lie between 0.5 and 2. Integers lie between 0 and
/// 3, so that they can serve as indices and counts. `typeName` is that of the kernel's parameter, such as "uint4*".
std::string randomContent(const Memory& memory, std::string_view typeName, std::uint64_t seed);

} // namespace graphtune::rehearsal
