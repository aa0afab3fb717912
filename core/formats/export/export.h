#pragma once

#include "core/layout/exhibit.h"

#include <filesystem>

namespace graphtune {

enum class ExportFormat { Svg, Dot, Json, Csv };

/// By the file name's ending. Throws Error.
ExportFormat exportFormatOf(const std::filesystem::path& path);

/// SVG and DOT show the graphs as they are folded. JSON and CSV list every node.
std::string exportText(ExportFormat format, std::span<const Exhibit> exhibits, Progress& progress);

} // namespace graphtune
