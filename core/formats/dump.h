#pragma once

#include "core/base/progress.h"
#include "core/model/graph.h"

namespace graphtune {

constexpr std::size_t maxDumpBytes = std::size_t{1} << 30;

bool holdsDump(std::string_view text);

/// The root graphs of a CUDA or HIP graph dump. Text around the dump, such as a log or a Markdown fence, is
/// ignored. Throws Error.
std::vector<Graph> readDump(std::string_view text, Progress& progress);

} // namespace graphtune
