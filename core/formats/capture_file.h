#pragma once

#include "core/base/files.h"
#include "core/base/progress.h"
#include "core/base/protected_file.h"
#include "core/capture/capture.h"

struct sqlite3;

namespace graphtune {

/// Each version only adds records and keys to the one before, so older files need no migration.
constexpr int captureFormatVersion = 3;

using Database = std::unique_ptr<sqlite3, int (*)(sqlite3*)>;

/// Appends records to a new capture file. Every call throws Error.
class CaptureWriter {
public:
    explicit CaptureWriter(const std::filesystem::path& path);

    /// Until this is called, a file already at the path stays as it is.
    void publish();

    /// All of the records or none.
    void append(std::span<const Record> records);

private:
    StagedFile m_file;
    Database m_database;
    std::optional<ProtectedFile> m_protection; ///< Replacing the file would lose whatever is appended later.
};

void saveCapture(std::span<const Record> records, const std::filesystem::path& path, Progress& progress);
Capture readCapture(const std::filesystem::path& path, Progress& progress);

} // namespace graphtune
