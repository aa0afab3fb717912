#include "ui/graph/graph_painter.h"

#include "core/graph/labels.h"
#include "core/layout/layout.h"
#include "ui/common/text.h"
#include "ui/common/theme.h"

#include <unordered_set>

namespace graphtune {
namespace {

constexpr double smallestWithText = 0.38;
constexpr double smallestWithShapes = 0.12;
constexpr double cornerRadius = 6;

bool crosses(const Spline& spline, const QRectF& area)
{
    const auto [left, right] = std::ranges::minmax(spline, {}, &Point::x);
    return spline.back().y >= area.top() && spline.front().y <= area.bottom() && right.x >= area.left() &&
           left.x <= area.right();
}

class Painter {
public:
    Painter(QPainter& painter, const Graph& graph, const Layout& layout, const GraphMarks& marks)
        : m_painter(painter), m_graph(graph), m_layout(layout), m_marks(marks), m_scale(painter.transform().m11())
    {
        m_titleFont.setPixelSize(13);
        m_titleFont.setWeight(QFont::DemiBold);
        m_detailFont.setPixelSize(11);
        // Hinted glyphs change their widths with the zoom.
        m_titleFont.setHintingPreference(QFont::PreferNoHinting);
        m_detailFont.setHintingPreference(QFont::PreferNoHinting);
    }

    void paintDetailed(const QRectF& visible)
    {
        m_painter.setRenderHint(QPainter::Antialiasing);
        // Holders come first in the list, so their contents are drawn over them.
        for (const bool groups : {true, false}) {
            for (NodeId id = 0; id < m_layout.nodes.size(); ++id)
                if (isGroup(id) == groups && toRect(m_layout.nodes[id]).intersects(visible))
                    paintNode(id);
            for (std::size_t id = 0; groups && id < m_layout.edges.size(); ++id)
                if (crosses(m_layout.edges[id], visible))
                    paintEdge(m_graph.edges[id], m_layout.edges[id]);
        }
    }

    /// Straight lines and plain boxes, each drawn once however many fall on the same pixels.
    void paintOverview(const QRectF& visible)
    {
        const auto transform = m_painter.transform();
        m_painter.resetTransform();
        std::unordered_set<std::size_t> drawn;
        const auto isNew = [&](QPoint a, QPoint b) {
            return drawn.insert(qHashMulti(0, a.x(), a.y(), b.x(), b.y())).second;
        };
        m_painter.setPen(tinted(colour(Role::Text), 0.25F));
        for (const auto& spline : m_layout.edges) {
            const auto from = transform.map(toPoint(spline.front())).toPoint();
            const auto to = transform.map(toPoint(spline.back())).toPoint();
            if (from != to && crosses(spline, visible) && isNew(from, to))
                m_painter.drawLine(from, to);
        }
        for (const bool marked : {false, true}) {
            drawn.clear();
            for (NodeId id = 0; id < m_layout.nodes.size(); ++id) {
                const auto box = toRect(m_layout.nodes[id]);
                if (!box.intersects(visible) || isMarked(id) != marked)
                    continue;
                const auto pixels = transform.mapRect(box).toAlignedRect();
                if (isNew(pixels.topLeft(), pixels.bottomRight()))
                    m_painter.fillRect(pixels, isGroup(id) ? tinted(accentOf(id), 0.15F) : accentOf(id));
            }
        }
        m_painter.setTransform(transform);
    }

private:
    bool isGroup(NodeId id) const { return m_layout.nodes[id].size != nodeSize; }
    bool isSelected(NodeId id) const { return std::ranges::binary_search(m_marks.selection, id); }
    bool isMarked(NodeId id) const { return m_marks.errorNode == id || isEdited(id) || isSelected(id); }

    bool isEdited(NodeId id) const
    {
        const auto first = m_marks.edits.lower_bound({id, Attribute{}});
        return first != m_marks.edits.end() && first->first.node == id;
    }

    QColor accentOf(NodeId id) const
    {
        if (m_marks.errorNode == id)
            return colour(Role::Bad);
        if (isEdited(id))
            return colour(Role::Variant);
        return isSelected(id) ? colour(Role::Selection) : colour(m_graph.nodes[id].kind);
    }

    QString editsOf(NodeId id) const
    {
        QStringList parts;
        for (auto edit = m_marks.edits.lower_bound({id, Attribute{}});
             edit != m_marks.edits.end() && edit->first.node == id; ++edit)
            parts << qs(describe(edit->first.attribute).key) + ' ' +
                         qs(formatValue(edit->first.attribute, edit->second));
        return parts.join(", ");
    }

    void paintEdge(const Edge& edge, const Spline& spline)
    {
        constexpr double arrowLength = 7;
        const auto ink = colour(isSelected(edge.from) != isSelected(edge.to) ? Role::Selection : Role::Line);
        const auto style = edge.kind == EdgeKind::Full           ? Qt::SolidLine
                           : edge.kind == EdgeKind::Programmatic ? Qt::DashLine
                                                                 : Qt::DotLine;
        // Pens wider than a pixel take a much slower path through the rasterizer.
        m_painter.strokePath(toPath(spline), QPen(ink, m_scale < 1.5 ? 0 : 1, style));
        QLineF shaft(toPoint(spline.back()), toPoint(spline[spline.size() - 2]));
        if (m_scale < smallestWithText || shaft.isNull())
            return;
        shaft.setLength(arrowLength);
        const QPointF side(shaft.dy() * 0.45, -shaft.dx() * 0.45);
        m_painter.setPen(Qt::NoPen);
        m_painter.setBrush(ink);
        m_painter.drawPolygon(QPolygonF({shaft.p1(), shaft.p2() + side, shaft.p2() - side}));
    }

    void paintNode(NodeId id)
    {
        const auto box = toRect(m_layout.nodes[id]);
        const auto accent = accentOf(id);
        const bool isError = m_marks.errorNode == id;
        if (isSelected(id)) {
            m_painter.setPen(QPen(colour(Role::Selection), 2));
            m_painter.setBrush(Qt::NoBrush);
            m_painter.drawRoundedRect(box.adjusted(-3, -3, 3, 3), cornerRadius + 3, cornerRadius + 3);
        }
        m_painter.setPen(QPen(accent, isError ? 2.5 : 0, isGroup(id) ? Qt::DashLine : Qt::SolidLine));
        m_painter.setBrush(tinted(accent, isGroup(id) ? 0.07F : m_scale < smallestWithText ? 0.45F : 0.14F));
        m_painter.drawRoundedRect(box, cornerRadius, cornerRadius);
        if (m_scale < smallestWithText)
            return;

        const auto& node = m_graph.nodes[id];
        const QRectF text(box.left() + 7, box.top() + 4, box.width() - 14, nodeSize.height - 8);
        // Marks are words and signs as well as colours.
        const auto detail = isEdited(id) ? "✎ " + editsOf(id) : qs(nodeSubtitle(node));
        const auto title = (isError ? "⚠ " : "") + qs(nodeTitle(node));
        write(title, m_titleFont, colour(Role::Text), text, detail.isEmpty() ? Qt::AlignVCenter : Qt::AlignTop);
        write(detail, m_detailFont, colour(isEdited(id) ? Role::Text : Role::QuietText), text, Qt::AlignBottom);
    }

    void write(const QString& text, const QFont& font, const QColor& ink, const QRectF& area, Qt::Alignment vertical)
    {
        m_painter.setFont(font);
        m_painter.setPen(ink);
        m_painter.drawText(area, static_cast<int>(vertical | Qt::AlignHCenter) | Qt::TextSingleLine,
                           QFontMetricsF(font).elidedText(text, Qt::ElideMiddle, area.width()));
    }

    QPainter& m_painter;
    const Graph& m_graph;
    const Layout& m_layout;
    const GraphMarks& m_marks;
    double m_scale;
    QFont m_titleFont;
    QFont m_detailFont;
};

} // namespace

void paintGraph(QPainter& painter, const Graph& graph, const Layout& layout, const GraphMarks& marks,
                const QRectF& visible)
{
    Painter graphPainter(painter, graph, layout, marks);
    if (painter.transform().m11() < smallestWithShapes)
        graphPainter.paintOverview(visible);
    else
        graphPainter.paintDetailed(visible);
}

} // namespace graphtune
