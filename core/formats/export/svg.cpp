#include "core/formats/export/writers.h"

#include <cmath>

namespace graphtune {
namespace {

/// Written as it goes: a tree of elements for 100,000 nodes would take more memory than the graph.
class SvgWriter {
public:
    static constexpr double margin = 16;
    static constexpr double headerHeight = 66;

    static double widthOf(const Exhibit& exhibit)
    {
        double legend = 0;
        for (const auto& entry : exhibit.shading.legend)
            legend += legendWidth(entry);
        return std::ceil(
            std::max({exhibit.picture->layout.size.width, textWidth(exhibit.caption(), detailSize), legend}));
    }

    void open(Size size)
    {
        add(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" )"
            R"(font-family="sans-serif" font-size="{2}">)"
            "\n<style>.title{{font-size:{3}px;font-weight:600;fill:#1b1f24}}.detail{{fill:#575d66}}"
            ".edge{{fill:none;stroke:#858b94;marker-end:url(#arrow)}}.edge.critical{{stroke:#{4:06x};stroke-width:2}}"
            "</style>\n"
            R"(<marker id="arrow" viewBox="0 0 7 6" refX="7" refY="3" markerWidth="7" markerHeight="6" orient="auto" )"
            R"(markerUnits="userSpaceOnUse"><path d="M0 0L7 3L0 6z" fill="#858b94"/></marker>)"
            "\n"
            R"(<rect width="100%" height="100%" fill="#fff"/>)"
            "\n",
            size.width, size.height, detailSize, titleSize, criticalColour);
    }

    void addGraph(const Exhibit& exhibit, double left, Progress& progress)
    {
        addText("title", {left, margin + 12}, exhibit.graph().name, widthOf(exhibit));
        addText("detail", {left, margin + 30}, exhibit.caption(), widthOf(exhibit) + 1);
        for (double x = left; const auto& entry : exhibit.shading.legend) {
            add(R"(<circle cx="{:.0f}" cy="{}" r="5" fill="#{:06x}"/>)", x + 5, margin + 44, entry.colour);
            addText("detail", {x + 14, margin + 48}, entry.text, legendWidth(entry));
            x += legendWidth(entry);
        }
        const auto& picture = *exhibit.picture;
        add("\n<g transform=\"translate({:.0f} {})\">\n", left + (widthOf(exhibit) - picture.layout.size.width) / 2,
            margin + headerHeight);
        for (BoxId box = 0; box < picture.scene.boxes.size(); ++box) {
            progress.report(static_cast<double>(box) / static_cast<double>(picture.scene.boxes.size()));
            addBox(exhibit, box);
        }
        for (std::size_t edge = 0; edge < picture.scene.edges.size(); ++edge)
            addEdge(exhibit, edge);
        m_text += "</g>\n";
    }

    std::string close() { return std::move(m_text += "</svg>\n"); }

private:
    static double legendWidth(const LegendEntry& entry) { return 24 + textWidth(entry.text, detailSize); }

    template <typename... Args>
    void add(fmt::format_string<Args...> format, Args&&... args)
    {
        fmt::memory_buffer buffer;
        fmt::format_to(fmt::appender(buffer), format, std::forward<Args>(args)...);
        m_text.append(buffer.data(), buffer.size());
    }

    /// Coordinates are whole or half numbers, and whole ones print ten times as fast as a double does.
    void addNumber(const char* before, double number)
    {
        const auto halves = std::llround(2 * number);
        (m_text += before) += fmt::format_int(halves / 2).c_str();
        if (halves % 2 != 0)
            m_text += ".5";
    }

    void addPoint(const char* before, Point point)
    {
        addNumber(before, point.x);
        addNumber(" ", point.y);
    }

    void addEscaped(std::string_view text, std::size_t longest)
    {
        for (const char c : cleanText(text, longest)) {
            if (c == '<' || c == '>' || c == '&')
                m_text += c == '<' ? "&lt;" : c == '>' ? "&gt;" : "&amp;";
            else
                m_text += c;
        }
    }

    void addText(std::string_view style, Point baseline, std::string_view text, double room, bool endsThere = false)
    {
        if (text.empty())
            return;
        const double share = room / textWidth(text, style == "title" ? titleSize : detailSize);
        (m_text += "<text class=\"") += style;
        addNumber("\" x=\"", baseline.x);
        addNumber("\" y=\"", baseline.y);
        m_text += endsThere ? R"(" text-anchor="end">)" : "\">";
        addEscaped(text, share >= 1
                             ? text.size()
                             : static_cast<std::size_t>(std::max(share * static_cast<double>(text.size()) - 1, 0.0)));
        m_text += "</text>";
    }

    void addBox(const Exhibit& exhibit, BoxId id)
    {
        const auto& box = exhibit.picture->scene.boxes[id];
        const auto& [corner, size] = exhibit.picture->layout.nodes[id];
        const auto& shade = exhibit.shading.boxes[id];
        const auto text = exhibit.textOf(id);
        m_text += box.group ? "<g class=\"group\"><title>" : "<g class=\"node\"><title>";
        addEscaped(text.badge.empty()
                       ? fmt::format("Node {}: {}", box.node, exhibit.structure().names.of(box.node).full)
                       : text.title + " " + text.badge,
                   longestTooltip);
        addNumber("</title><rect x=\"", corner.x);
        addNumber("\" y=\"", corner.y);
        addNumber("\" width=\"", size.width);
        addNumber("\" height=\"", size.height);
        const bool isCritical = exhibit.isCriticalBox[id];
        add(R"(" rx="6" fill="#{:06x}" stroke="#{:06x}"{}{}/>)",
            blended(paperColour, shade.colour, box.isFrame ? 0.06 : shade.strength),
            isCritical ? criticalColour : shade.colour, isCritical ? R"( stroke-width="2")" : "",
            box.isFrame && text.badge.empty() ? R"( stroke-dasharray="4 3")" : "");
        const double left = exhibit.picture->headingOf(id).corner.x + boxInset;
        const double room = exhibit.picture->boxWidth - 2 * boxInset;
        const double baseline = corner.y + (text.detail.empty() ? 23 : 16);
        addText("title", {left, baseline}, text.title,
                room - (text.badge.empty() ? 0 : textWidth(text.badge, titleSize) + boxInset));
        addText("title", {left + room, baseline}, text.badge, room, true);
        addText("detail", {left, corner.y + 31}, text.detail, room * 1.1);
        m_text += "</g>\n";
    }

    void addEdge(const Exhibit& exhibit, std::size_t id)
    {
        constexpr std::array dashes{"", R"( stroke-dasharray="5 3")", R"( stroke-dasharray="1 3")"};
        const auto& picture = *exhibit.picture;
        const auto& points = picture.layout.edges[id];
        addPoint(exhibit.isCriticalEdge[id] ? R"(<path class="edge critical" d="M)" : R"(<path class="edge" d="M)",
                 points[0]);
        for (std::size_t at = 1; at < points.size(); ++at) {
            const auto leg = legBetween(points[at - 1], points[at], picture.direction);
            const bool isLine = isStraight(leg[0], leg[3]);
            if (!isLine) {
                addPoint("C", leg[1]);
                addPoint(" ", leg[2]);
            }
            addPoint(isLine ? "L" : " ", leg[3]);
        }
        ((m_text += '"') += dashes.at(static_cast<std::size_t>(picture.scene.edges[id].kind))) += "/>\n";
    }

    std::string m_text;
};

} // namespace

std::string svgOf(std::span<const Exhibit> exhibits, Progress& progress)
{
    constexpr double between = 3 * SvgWriter::margin;
    Size size{2 * SvgWriter::margin - between, 0};
    for (const auto& exhibit : exhibits)
        size = {size.width + SvgWriter::widthOf(exhibit) + between,
                std::max(size.height, exhibit.picture->layout.size.height)};
    size.height += SvgWriter::headerHeight + 2 * SvgWriter::margin;
    SvgWriter writer;
    writer.open(size);
    for (double left = SvgWriter::margin; const auto& exhibit : exhibits) {
        writer.addGraph(exhibit, left, progress);
        left += SvgWriter::widthOf(exhibit) + between;
    }
    return writer.close();
}

} // namespace graphtune
