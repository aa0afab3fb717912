#include "core/formats/dump_record.h"

#include <algorithm>
#include <memory_resource>

namespace graphtune {
namespace {

/// A text, or a group in braces.
struct Cell {
    std::string_view text;
    std::span<const Cell> cells;

    bool isText() const { return cells.empty(); }
    bool isFlat() const { return !isText() && std::ranges::all_of(cells, &Cell::isText); }
};

/// A record has some thirty cells, so they live in one block rather than on the heap.
class RecordParser {
public:
    explicit RecordParser(std::string_view text) : m_at(text.begin()), m_end(text.end()) { m_open.reserve(32); }

    std::span<const Cell> parseCells(std::size_t depth)
    {
        if (depth > maxGraphNesting)
            throw Error("A label nests braces more than {} deep.", maxGraphNesting);
        const auto first = m_open.size();
        for (char mark = '|'; mark == '|';) {
            Cell cell{takeText(), {}};
            for (mark = takeMark(); mark == '{'; mark = takeMark()) {
                cell.cells = parseCells(depth + 1);
                takeText();
            }
            m_open.push_back(cell);
        }
        const auto count = m_open.size() - first;
        auto* cells = std::pmr::polymorphic_allocator<Cell>(&m_memory).allocate(count);
        std::ranges::uninitialized_copy(std::span(m_open).subspan(first), std::span(cells, count));
        m_open.resize(first);
        return {cells, count};
    }

private:
    char takeMark() { return m_at == m_end ? '}' : *m_at++; }

    /// Up to the next mark, trimmed.
    std::string_view takeText()
    {
        const auto isBlank = [](char c) { return c == ' ' || c == '\n' || c == '\t'; };
        const auto* first = std::find_if_not(m_at, m_end, isBlank);
        for (m_at = first; m_at != m_end && *m_at != '|' && *m_at != '{' && *m_at != '}'; ++m_at)
            if (*m_at == '\\' && m_at + 1 != m_end)
                ++m_at;
        const auto* last = m_at;
        while (last != first && isBlank(last[-1]))
            --last;
        return {first, last};
    }

    const char* m_at;
    const char* m_end;
    std::array<std::byte, 4096> m_block;
    std::pmr::monotonic_buffer_resource m_memory{m_block.data(), m_block.size()};
    std::pmr::vector<Cell> m_open{&m_memory};
};

std::string joinedTexts(std::span<const Cell> cells, std::string_view separator)
{
    std::string text;
    for (const auto& cell : cells) {
        if (&cell != cells.data())
            text += separator;
        text += unescaped(cell.text);
    }
    return text;
}

/// A heading over a group of its own names that group.
void addHeadings(const Cell& cell, const std::string& scope, std::vector<ListedField>& fields)
{
    if (cell.isText())
        fields.push_back({scope + unescaped(cell.text), {}});
    else if (cell.cells.size() == 2 && cell.cells[0].isText() && !cell.cells[1].isText())
        addHeadings(cell.cells[1], scope + unescaped(cell.cells[0].text) + ".", fields);
    else
        for (const auto& inner : cell.cells)
            addHeadings(inner, scope, fields);
}

/// A row of headings and a row of values pair by position.
void pairRows(const Cell& headings, const Cell& values, const std::string& prefix, std::vector<ListedField>& fields)
{
    const auto first = fields.size();
    for (const auto& cell : headings.cells)
        addHeadings(cell, prefix, fields);
    if (fields.size() - first == values.cells.size()) {
        for (std::size_t at = 0; at < values.cells.size(); ++at)
            fields[first + at].text = unescaped(values.cells[at].text);
        return;
    }
    for (const auto& later : std::span(fields).subspan(first + 1))
        fields[first].name += ", " + later.name;
    fields.resize(first + 1);
    fields.back().text = joinedTexts(values.cells, ", ");
}

void flatten(const Cell& row, std::string prefix, std::vector<ListedField>& fields)
{
    auto cells = row.isText() ? std::span(&row, 1) : row.cells;
    if (row.isText() || row.isFlat()) {
        fields.push_back({prefix + unescaped(cells[0].text), joinedTexts(cells.subspan(1), " | ")});
        return;
    }
    if (cells[0].isText()) {
        prefix += unescaped(cells[0].text) + ".";
        cells = cells.subspan(1);
    }
    // A copy's two pointers share one row of headings.
    if (cells.size() == 3 && std::ranges::all_of(cells, &Cell::isFlat) &&
        cells[1].cells.size() == cells[2].cells.size() && cells[0].cells.size() == 2 && cells[1].cells.size() > 2) {
        const auto perScope = (cells[1].cells.size() + 1) / 2;
        for (std::size_t at = 0; at < cells[1].cells.size(); ++at)
            fields.push_back(
                {prefix + unescaped(cells[0].cells[at / perScope].text) + "." + unescaped(cells[1].cells[at].text),
                 unescaped(cells[2].cells[at].text)});
    } else if (cells.size() == 2 && !cells[0].isText() && cells[1].isFlat()) {
        pairRows(cells[0], cells[1], prefix, fields);
    } else if (cells.size() == 2 && cells[0].isText()) {
        flatten({{}, cells}, prefix, fields);
    } else {
        for (const auto& cell : cells)
            flatten(cell, prefix, fields);
    }
}

} // namespace

std::string unescaped(std::string_view text)
{
    std::string plain;
    for (auto at = text.find('\\'); at != std::string_view::npos; at = text.find('\\', 1)) {
        plain += text.substr(0, at);
        text.remove_prefix(at + 1);
    }
    return plain.empty() ? std::string(text) : plain.append(text);
}

std::string readRecordFields(std::string_view record, std::vector<ListedField>& fields)
{
    constexpr std::size_t usualFields = 12;
    RecordParser parser(record);
    auto rows = parser.parseCells(0);
    if (rows.size() == 1 && !rows[0].isText())
        rows = rows[0].cells;
    fields.reserve(usualFields);
    for (const auto& row : rows.subspan(rows[0].isText() ? 1 : 0))
        flatten(row, "", fields);
    return unescaped(rows[0].text);
}

} // namespace graphtune
