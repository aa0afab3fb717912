#include "core/formats/traces/input_file.h"

#include "core/base/error.h"

#include <zlib.h>

namespace graphtune {

InputFile::InputFile(const std::filesystem::path& path) : m_file(nullptr, gzclose)
{
    std::error_code notRegular;
    if (const auto size = std::filesystem::file_size(path, notRegular); !notRegular)
        m_size = size;
    m_file.reset(gzopen(path.c_str(), "rbe"));
    if (!m_file)
        throw Error("Cannot open {}: {}.", path.string(), systemMessage());
    gzbuffer(m_file.get(), 1 << 16);
}

bool InputFile::append(std::string& text, std::size_t count)
{
    const auto before = text.size();
    text.resize(before + count);
    const auto read = gzfread(text.data() + before, 1, count, m_file.get());
    const int cause = errno;
    text.resize(before + read);
    int status = Z_OK;
    gzerror(m_file.get(), &status);
    if (status == Z_ERRNO)
        throw Error("{}.", systemMessage(cause));
    if (status != Z_OK)
        throw Error("It is gzipped, and {}.", status == Z_BUF_ERROR ? "cut short" : "damaged");
    // Real files pack 10 to 50 times. A pipe has no offset, so there only the readers' own limits hold.
    constexpr z_off_t smallEnough = 32 << 20;
    if (const auto packed = gzoffset(m_file.get()), unpacked = gztell(m_file.get());
        packed > 0 && unpacked > smallEnough && unpacked / packed > maxPackingRatio)
        throw Error("It unpacks to over {} times its size, which no real dump or trace does. To open it anyway, "
                    "unpack it first.",
                    maxPackingRatio);
    return read == count;
}

std::optional<std::size_t> InputFile::plainSize() const
{
    return gzdirect(m_file.get()) != 0 ? m_size : std::nullopt;
}

double InputFile::shareRead() const
{
    return m_size > 0U ? static_cast<double>(gzoffset(m_file.get())) / static_cast<double>(*m_size) : 0;
}

} // namespace graphtune
