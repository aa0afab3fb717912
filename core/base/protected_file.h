#pragma once

#include <filesystem>
#include <span>

namespace graphtune {

enum class FileUse { Input, Output };

/// While this lives, nothing that this process saves replaces the file, by any of its names. It need not exist yet.
class ProtectedFile {
public:
    explicit ProtectedFile(std::filesystem::path path, FileUse use = FileUse::Input);
    ProtectedFile(const ProtectedFile&) = delete;
    ProtectedFile& operator=(const ProtectedFile&) = delete;
    ~ProtectedFile();

    /// Throws Error if writing to `target` would replace a protected file.
    static void requireUnprotected(const std::filesystem::path& target);

private:
    std::filesystem::path m_path;
    FileUse m_use;
};

/// For use before any work is done. Throws Error if an output cannot be written, or would replace an input, another
/// output or the file behind a standard stream. Empty paths are passed over.
void requireSafeOutputs(std::span<const std::filesystem::path> inputs, std::span<const std::filesystem::path> outputs);

} // namespace graphtune
