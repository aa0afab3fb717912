#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

struct gzFile_s;

namespace graphtune {

constexpr int maxPackingRatio = 250;

/// A file or pipe that is read once, in pieces, and unpacked on the way if it is gzipped. Every call throws Error.
class InputFile {
public:
    explicit InputFile(const std::filesystem::path& path);

    /// Adds up to `count` bytes to `text`. False once the end has been reached.
    bool append(std::string& text, std::size_t count);

    /// Nothing for a pipe or a compressed file.
    std::optional<std::size_t> plainSize() const;
    double shareRead() const;

private:
    std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> m_file;
    std::optional<std::size_t> m_size;
};

} // namespace graphtune
