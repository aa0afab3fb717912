#pragma once

#include "core/model/recipe.h"

#include <filesystem>

namespace graphtune {

constexpr const char* recipeVersionKey = "graphtuneRecipe";
constexpr int recipeFormatVersion = 1;

std::string recipeText(const Recipe& recipe);

// These throw Error.
Recipe parseRecipe(std::string_view text);
Recipe readRecipe(const std::filesystem::path& path);
void saveRecipe(const Recipe& recipe, const std::filesystem::path& path);

} // namespace graphtune
