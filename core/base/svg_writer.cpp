#include "core/base/svg_writer.h"

#include "core/base/printable.h"

#include <fmt/format.h>

#include <cmath>
#include <utility>

namespace graphtune {

SvgWriter::SvgWriter(double left, double top, double width, double height)
{
    open("svg").set("xmlns", "http://www.w3.org/2000/svg").set("width", width).set("height", height);
    set("viewBox", "").point("", left, top).point(" ", width, height).set("font-family", "sans-serif");
}

SvgWriter& SvgWriter::open(std::string_view tag)
{
    startContent();
    (m_text += '<') += tag;
    m_openTags.push_back(tag);
    m_isInStartTag = true;
    return *this;
}

SvgWriter& SvgWriter::set(std::string_view name, std::string_view words)
{
    ((((m_text += ' ') += name) += "=\"") += words) += '"';
    return *this;
}

SvgWriter& SvgWriter::set(std::string_view name, double number)
{
    ((m_text += ' ') += name) += "=\"";
    addNumber(number);
    m_text += '"';
    return *this;
}

SvgWriter& SvgWriter::colour(std::string_view name, std::uint32_t rgb)
{
    return set(name, fmt::format("#{:06x}", rgb));
}

SvgWriter& SvgWriter::point(std::string_view before, double x, double y)
{
    m_text.pop_back(); // The closing quote.
    m_text += before;
    addNumber(x);
    m_text += ' ';
    addNumber(y);
    m_text += '"';
    return *this;
}

SvgWriter& SvgWriter::box(double left, double top, double width, double height)
{
    return open("rect").set("x", left).set("y", top).set("width", width).set("height", height).set("rx", "6");
}

SvgWriter& SvgWriter::text(std::string_view content)
{
    startContent();
    for (const char c : printableLine(content)) {
        if (c == '<' || c == '>' || c == '&')
            m_text += c == '<' ? "&lt;" : c == '>' ? "&gt;" : "&amp;";
        else
            m_text += c;
    }
    return *this;
}

SvgWriter& SvgWriter::close()
{
    if (std::exchange(m_isInStartTag, false))
        m_text += "/>";
    else
        ((m_text += "</") += m_openTags.back()) += '>';
    m_openTags.pop_back();
    if (m_openTags.size() <= 2)
        m_text += '\n';
    return *this;
}

std::string SvgWriter::finish()
{
    close();
    return std::move(m_text);
}

/// An integer prints ten times as fast as a double does.
void SvgWriter::addNumber(double number)
{
    const auto tenths = std::llround(10 * std::abs(number));
    if (number < 0)
        m_text += '-';
    const fmt::format_int whole(tenths / 10);
    m_text.append(whole.data(), whole.size());
    if (tenths % 10 != 0)
        (m_text += '.') += static_cast<char>('0' + tenths % 10);
}

void SvgWriter::startContent()
{
    if (std::exchange(m_isInStartTag, false))
        m_text += '>';
}

} // namespace graphtune
