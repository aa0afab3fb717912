#pragma once

#include <cstdint>
#include <string_view>

namespace graphtune {

/// Unlike std::hash, this gives the same number on every machine and in every release.
class Hash {
public:
    Hash& add(std::uint64_t word)
    {
        m_value = (m_value ^ word) * 0x9e3779b97f4a7c15;
        m_value ^= m_value >> 29;
        return *this;
    }

    Hash& addText(std::string_view text)
    {
        for (const unsigned char byte : text)
            add(byte);
        return add(text.size());
    }

    std::uint64_t value() const { return m_value; }

private:
    std::uint64_t m_value = 1;
};

} // namespace graphtune
