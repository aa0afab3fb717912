#pragma once

#include "core/model/recipe.h"

#include <filesystem>

namespace graphtune {

/// Writes source code that makes a recipe's edits in the user's own program: Python if the name ends in .py, and
/// otherwise a C++ header. Throws Error.
void saveRecipeAsCode(const Recipe& recipe, const std::filesystem::path& path);

} // namespace graphtune
