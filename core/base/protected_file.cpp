#include "core/base/protected_file.h"

#include "core/base/error.h"
#include "core/base/files.h"

#include <list>
#include <mutex>
#include <vector>

namespace graphtune {
namespace fs = std::filesystem;

namespace {

constinit std::mutex protectionMutex;

std::vector<const ProtectedFile*>& protectedFiles()
{
    static std::vector<const ProtectedFile*> files;
    return files;
}

/// Also follows a link to a file that does not exist yet.
fs::path destinationOf(const fs::path& name)
{
    constexpr int mostLinks = 40;
    std::error_code ignored;
    auto path = fs::absolute(name, ignored);
    for (int links = 0; links < mostLinks && fs::is_symlink(path, ignored); ++links)
        path = path.parent_path() / fs::read_symlink(path, ignored);
    return fs::weakly_canonical(path, ignored);
}

bool areOneFile(const fs::path& first, const fs::path& second)
{
    std::error_code missing;
    if (fs::exists(first, missing) || fs::exists(second, missing))
        return fs::equivalent(first, second, missing);
    const auto one = destinationOf(first);
    const auto other = destinationOf(second);
    return one.filename() == other.filename() && fs::equivalent(one.parent_path(), other.parent_path(), missing);
}

} // namespace

ProtectedFile::ProtectedFile(fs::path path, FileUse use) : m_path(std::move(path)), m_use(use)
{
    const std::lock_guard lock(protectionMutex);
    protectedFiles().push_back(this);
}

ProtectedFile::~ProtectedFile()
{
    const std::lock_guard lock(protectionMutex);
    std::erase(protectedFiles(), this);
}

void ProtectedFile::requireUnprotected(const fs::path& target)
{
    const std::lock_guard lock(protectionMutex);
    for (const auto* file : protectedFiles())
        if (areOneFile(file->m_path, target))
            throw Error("Cannot write {}: it would replace {}, which is {}. Choose another name.", target.string(),
                        file->m_path.string(), file->m_use == FileUse::Input ? "an input" : "another output");
}

void requireSafeOutputs(std::span<const fs::path> inputs, std::span<const fs::path> outputs)
{
    std::list<ProtectedFile> taken(inputs.begin(), inputs.end());
    taken.emplace_back("/dev/stdin");
    taken.emplace_back("/dev/stdout", FileUse::Output);
    taken.emplace_back("/dev/stderr", FileUse::Output);
    for (const auto& output : outputs) {
        if (output.empty())
            continue;
        const StagedFile rehearsal(output);
        taken.emplace_back(output, FileUse::Output);
    }
}

} // namespace graphtune
