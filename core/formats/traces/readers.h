#pragma once

#include "core/formats/traces/input_file.h"
#include "core/formats/traces/trace.h"

namespace graphtune {

/// Whether this is the start of a PyTorch profiler trace.
bool startsProfilerTrace(std::string_view text);

/// `text` is what has been read of `input` so far. Throws Error.
Trace readProfilerTrace(std::string text, InputFile& input, Progress& progress);

bool isNsightExport(const std::filesystem::path& database);

/// Throws Error.
Trace readNsightExport(const std::filesystem::path& database, Progress& progress);

} // namespace graphtune
