#include "core/base/overloaded.h"
#include "core/base/printable.h"
#include "core/topology/diagram/drawing_order.h"

#include <pugixml.hpp>

#include <sstream>

namespace graphtune {
namespace {

/// `share` of the ink on white.
std::string colourText(Ink ink, double share = 1)
{
    const auto channel = [&](int shift) {
        return static_cast<int>(255 - (255 - (colourOf(ink) >> shift & 0xff)) * share);
    };
    return fmt::format("#{:02x}{:02x}{:02x}", channel(16), channel(8), channel(0));
}

using Attributes = std::initializer_list<std::pair<const char*, std::string>>;

pugi::xml_node add(pugi::xml_node parent, const char* tag, Attributes attributes)
{
    auto element = parent.append_child(tag);
    for (const auto& [name, value] : attributes)
        element.append_attribute(name) = value.c_str();
    return element;
}

std::string number(double value)
{
    return fmt::format("{:.1f}", value);
}

void addText(pugi::xml_node svg, Point at, std::string_view text, Ink ink, bool isTitle, bool isCentred)
{
    if (text.empty())
        return;
    const double size = isTitle ? titleFontSize : detailFontSize;
    add(svg, "text",
        {{"x", number(at.x)},
         {"y", number(at.y + size * 0.35)},
         {"font-size", number(size)},
         {"font-weight", isTitle ? "bold" : "normal"},
         {"fill", colourText(ink)},
         {"text-anchor", isCentred ? "middle" : "start"}})
        .text() = printableLine(text).c_str();
}

void addBox(pugi::xml_node svg, const Box& box, const std::string& fill, const std::string& border)
{
    add(svg, "rect",
        {{"x", number(box.corner.x)},
         {"y", number(box.corner.y)},
         {"width", number(box.size.width)},
         {"height", number(box.size.height)},
         {"rx", "6"},
         {"fill", fill},
         {"stroke", border}});
}

void addStroke(pugi::xml_node svg, const Stroke& stroke)
{
    auto path = fmt::format("M{},{} C", number(stroke.spline[0].x), number(stroke.spline[0].y));
    for (const auto point : std::span(stroke.spline).subspan(1))
        path += fmt::format(" {},{}", number(point.x), number(point.y));
    add(svg, "path",
        {{"d", path},
         {"fill", "none"},
         {"stroke", colourText(stroke.isMarked ? Ink::Marked : stroke.ink)},
         {"stroke-width", number(stroke.width + (stroke.isMarked ? 1.5 : 0))},
         {"stroke-dasharray", stroke.dashed ? "5 4" : "none"}});
}

} // namespace

std::string toSvg(const TopologyDiagram& diagram)
{
    constexpr double margin = 16;
    const Box page{{-margin, -margin}, {diagram.size.width + 2 * margin, diagram.size.height + 2 * margin}};
    pugi::xml_document document;
    auto svg =
        add(document, "svg",
            {{"xmlns", "http://www.w3.org/2000/svg"},
             {"font-family", "sans-serif"},
             {"width", number(page.size.width)},
             {"height", number(page.size.height)},
             {"viewBox", fmt::format("{0} {0} {1} {2}", -margin, number(page.size.width), number(page.size.height))}});
    addBox(svg, page, "white", "none");
    for (const auto& item : drawingOrder(diagram)) {
        std::visit(Overloaded{
                       [&](const Stroke* stroke) { addStroke(svg, *stroke); },
                       [&](const Plate& plate) {
                           addBox(svg, plate.box, colourText(plate.ink, plate.fill),
                                  plate.hasBorder ? colourText(plate.ink) : "none");
                       },
                       [&](const Lettering& text) {
                           addText(svg, text.at, text.text, text.ink, text.isTitle, text.isCentred);
                       },
                   },
                   item);
    }
    std::ostringstream text;
    document.save(text, " ");
    return text.str();
}

} // namespace graphtune
