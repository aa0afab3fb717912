#pragma once

#include "core/formats/export/export.h"

namespace graphtune {

std::string svgOf(std::span<const Exhibit> exhibits, Progress& progress);
std::string dotOf(std::span<const Exhibit> exhibits, Progress& progress);
std::string jsonOf(std::span<const Exhibit> exhibits, Progress& progress);
std::string csvOf(std::span<const Exhibit> exhibits, Progress& progress);

/// Valid UTF-8 with no control characters, and at most about `longest` bytes of it.
std::string cleanText(std::string_view text, std::size_t longest = std::string_view::npos);

constexpr Rgb paperColour = 0xffffff;
constexpr std::size_t longestTooltip = 500;

} // namespace graphtune
