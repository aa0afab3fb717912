#pragma once

#include <string_view>

namespace graphtune {

/// Whether dlsym has to look at this name. It allocates nothing, since allocators call dlsym while they start.
bool isHookedSymbol(std::string_view symbol);

/// What to call in place of `real`, which the driver exports as `symbol`.
void* hookForSymbol(std::string_view symbol, void* real);

} // namespace graphtune
