#pragma once

#include "core/base/progress.h"
#include "core/capture/capture.h"

#include <filesystem>

namespace graphtune {

/// Opens a capture or a dump, by its content rather than its name. Throws Error.
Capture openFile(const std::filesystem::path& path, Progress& progress);

} // namespace graphtune
