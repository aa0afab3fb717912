#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace graphtune {

/// Writes as it goes: a tree of elements for 100,000 nodes would take more memory than the graph.
/// Only text() is for text from outside. Tags, names and words are the caller's own, and are not escaped.
class SvgWriter {
public:
    /// Opens the root, which shows this part of the plane.
    SvgWriter(double left, double top, double width, double height);

    /// Starts an element inside the open one. Its attributes come before its content.
    SvgWriter& open(std::string_view tag);
    SvgWriter& set(std::string_view name, std::string_view words);
    /// Numbers are rounded to a tenth.
    SvgWriter& set(std::string_view name, double number);
    SvgWriter& colour(std::string_view name, std::uint32_t rgb);
    /// Goes on with the last attribute, as a path's steps do.
    SvgWriter& point(std::string_view before, double x, double y);
    /// Opens a rectangle with round corners.
    SvgWriter& box(double left, double top, double width, double height);
    SvgWriter& text(std::string_view content);
    SvgWriter& close();

    /// Closes the root and gives up the document.
    std::string finish();

private:
    void addNumber(double number);
    void startContent();

    std::string m_text;
    std::vector<std::string_view> m_openTags;
    bool m_isInStartTag = false;
};

} // namespace graphtune
