#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace graphtune {

/// Reads at most `limit` bytes. Throws Error.
std::string readFile(const std::filesystem::path& path, std::size_t limit = std::string::npos);

/// A new file beside `target` that replaces it only on commit(), so that a failure loses nothing.
class StagedFile {
public:
    explicit StagedFile(const std::filesystem::path& target);
    StagedFile(const StagedFile&) = delete;
    StagedFile& operator=(const StagedFile&) = delete;
    ~StagedFile();

    const std::filesystem::path& path() const { return m_staged; }
    const std::filesystem::path& target() const { return m_target; }
    void commit();

private:
    std::filesystem::path m_target;
    std::filesystem::path m_staged;
};

void writeFile(const std::filesystem::path& path, std::string_view content);

/// A new directory that only this user can enter, removed with everything in it.
class PrivateDirectory {
public:
    PrivateDirectory();
    PrivateDirectory(const PrivateDirectory&) = delete;
    PrivateDirectory& operator=(const PrivateDirectory&) = delete;
    ~PrivateDirectory();

    const std::filesystem::path& path() const { return m_path; }

private:
    std::filesystem::path m_path;
};

/// A file that ships with the programs, by its path from the folder that holds `bin`.
std::filesystem::path shippedFile(const std::filesystem::path& relative);

std::filesystem::path userCacheDirectory();
std::filesystem::path userDataDirectory();

} // namespace graphtune
