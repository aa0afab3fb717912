#pragma once

#include "core/formats/export/export.h"

namespace graphtune {

std::string svgOf(std::span<const Exhibit> exhibits, Progress& progress);
std::string dotOf(std::span<const Exhibit> exhibits, Progress& progress);
std::string jsonOf(std::span<const Exhibit> exhibits, Progress& progress);
std::string csvOf(std::span<const Exhibit> exhibits, Progress& progress);

/// At most about `longest` bytes, cut between characters.
std::string cutShort(std::string_view text, std::size_t longest);

constexpr Rgb paperColour = 0xffffff;
constexpr std::size_t longestTooltip = 500;

} // namespace graphtune
