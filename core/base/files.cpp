#include "core/base/files.h"

#include "core/base/descriptor.h"
#include "core/base/error.h"
#include "core/base/protected_file.h"
#include "core/base/text.h"

#include <fcntl.h>
#include <pwd.h>

#include <array>
#include <atomic>
#include <fstream>

namespace graphtune {
namespace fs = std::filesystem;

namespace {

/// Services and containers often have no HOME, and some have no entry for their user either.
fs::path homeDirectory()
{
    if (fs::path home = environmentValue("HOME"); home.is_absolute())
        return home;
    passwd entry{};
    passwd* found = nullptr;
    std::array<char, 16384> texts;
    ::getpwuid_r(::geteuid(), &entry, texts.data(), texts.size(), &found);
    if (found && fs::path(found->pw_dir).is_absolute())
        return found->pw_dir;
    static const PrivateDirectory untilWeEnd;
    return untilWeEnd.path();
}

/// Even for root, whom the system would let write.
bool isReadOnly(const fs::path& file)
{
    constexpr auto anyWriter = fs::perms::owner_write | fs::perms::group_write | fs::perms::others_write;
    std::error_code ignored;
    return ::faccessat(AT_FDCWD, file.c_str(), W_OK, AT_EACCESS) != 0 ||
           (fs::status(file, ignored).permissions() & anyWriter) == fs::perms::none;
}

fs::path xdgDirectory(const char* variable, const char* belowHome)
{
    const fs::path chosen = environmentValue(variable);
    return (chosen.is_absolute() ? chosen : homeDirectory() / belowHome) / "graphtune";
}

} // namespace

std::string readFile(const fs::path& path, std::size_t limit)
{
    const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file)
        throw Error("Cannot open {}: {}.", path.string(), systemMessage());
    std::string content;
    std::array<char, 65536> chunk;
    while (content.size() < limit) {
        const auto count = ::read(file.get(), chunk.data(), std::min(chunk.size(), limit - content.size()));
        if (count == 0)
            break;
        if (count > 0)
            content.append(chunk.data(), count);
        else if (errno != EINTR)
            throw Error("Cannot read {}: {}.", path.string(), systemMessage());
    }
    return content;
}

StagedFile::StagedFile(const fs::path& target)
{
    std::error_code error;
    m_target = fs::weakly_canonical(fs::absolute(target, error), error);
    if (error)
        throw Error("Cannot write {}: {}.", target.string(), error.message());
    // Renaming over a device such as /dev/null would replace it.
    if (fs::exists(m_target, error) && !fs::is_regular_file(m_target, error))
        throw Error("Cannot write {}: it is not a regular file.", target.string());
    ProtectedFile::requireUnprotected(target);
    if (fs::exists(m_target, error) && isReadOnly(m_target))
        throw Error("Cannot write {}: it is read-only.", target.string());
    static std::atomic<int> serial = 0;
    m_staged = fmt::format("{}.{}-{}.part", m_target.string(), ::getpid(), serial++);
    if (!Descriptor(::open(m_staged.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)))
        throw Error("Cannot write {}: {}.", target.string(), systemMessage());
    // A file that the user has made private stays so.
    if (const auto earlier = fs::status(m_target, error); fs::exists(earlier))
        fs::permissions(m_staged, earlier.permissions() | fs::perms::owner_read | fs::perms::owner_write, error);
}

StagedFile::~StagedFile()
{
    ::unlink(m_staged.c_str());
}

void StagedFile::commit()
{
    // Otherwise a power cut could leave neither the old content nor the new.
    const bool isSafe = ::access(m_target.c_str(), F_OK) != 0 ||
                        ::fsync(Descriptor(::open(m_staged.c_str(), O_RDONLY | O_CLOEXEC)).get()) == 0 ||
                        errno == EINVAL;
    if (!isSafe || ::rename(m_staged.c_str(), m_target.c_str()) != 0)
        throw Error("Cannot write {}: {}.", m_target.string(), systemMessage());
}

void writeFile(const fs::path& path, std::string_view content)
{
    StagedFile staged(path);
    if (!(std::ofstream(staged.path(), std::ios::binary) << content << std::flush))
        throw Error("Cannot write {}: {}.", path.string(), systemMessage());
    staged.commit();
}

PrivateDirectory::PrivateDirectory()
{
    // Not TMPDIR: on clusters it is often too long for a socket's address.
    std::string pattern = "/tmp/graphtune-XXXXXX";
    if (!::mkdtemp(pattern.data()))
        throw Error("Cannot create a folder in /tmp: {}.", systemMessage());
    m_path = pattern;
}

PrivateDirectory::~PrivateDirectory()
{
    std::error_code ignored;
    fs::remove_all(m_path, ignored);
}

fs::path shippedFile(const fs::path& relative)
{
    auto path = fs::read_symlink("/proc/self/exe").parent_path().parent_path() / relative;
    if (!fs::exists(path))
        throw Error("{} is missing. Install or build Graphtune again.", path.string());
    return path;
}

fs::path userCacheDirectory()
{
    return xdgDirectory("XDG_CACHE_HOME", ".cache");
}

fs::path userDataDirectory()
{
    return xdgDirectory("XDG_DATA_HOME", ".local/share");
}

} // namespace graphtune
