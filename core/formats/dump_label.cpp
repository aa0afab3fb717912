#include "core/formats/dump_label.h"

#include "core/base/text.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace graphtune {
namespace {

/// A text, or a group in braces, of a Graphviz record.
struct Cell {
    std::string text;
    std::vector<Cell> cells;

    bool isText() const { return cells.empty(); }
};

std::vector<Cell> parseCells(std::string_view& rest, std::size_t depth)
{
    if (depth > maxGraphNesting)
        throw Error("A label nests braces more than {} deep.", maxGraphNesting);
    std::vector<Cell> cells(1);
    while (!rest.empty()) {
        const auto plain = std::min(rest.find_first_of("\\{}|"), rest.size());
        cells.back().text += rest.substr(0, plain);
        rest.remove_prefix(plain);
        if (rest.empty())
            break;
        const char mark = rest.front();
        rest.remove_prefix(1);
        if (mark == '}')
            break;
        if (mark == '|') {
            cells.emplace_back();
        } else if (mark == '{') {
            cells.back().cells = parseCells(rest, depth + 1);
        } else if (!rest.empty()) {
            cells.back().text += rest.front();
            rest.remove_prefix(1);
        }
    }
    for (auto& cell : cells)
        cell.text = trimmed(cell.text);
    return cells;
}

void collectTexts(const Cell& cell, std::vector<std::string>& texts)
{
    if (cell.isText())
        texts.push_back(cell.text);
    for (const auto& inner : cell.cells)
        collectTexts(inner, texts);
}

std::vector<std::string> textsOf(std::span<const Cell> cells)
{
    std::vector<std::string> texts;
    for (const auto& cell : cells)
        collectTexts(cell, texts);
    return texts;
}

/// A row of headings and a row of values pair by position. A heading over a group of its own names that group.
void pairRows(const Cell& headings, const Cell& values, const std::string& prefix, std::vector<Field>& fields)
{
    std::vector<std::string> names;
    const auto collect = [&](const auto& self, const Cell& cell, const std::string& scope) -> void {
        if (cell.isText())
            names.push_back(scope + cell.text);
        else if (cell.cells.size() == 2 && cell.cells[0].isText() && !cell.cells[1].isText())
            self(self, cell.cells[1], scope + cell.cells[0].text + ".");
        else
            for (const auto& inner : cell.cells)
                self(self, inner, scope);
    };
    for (const auto& cell : headings.cells)
        collect(collect, cell, prefix);
    const auto texts = textsOf(values.cells);
    if (names.size() != texts.size()) {
        fields.push_back({fmt::format("{}", fmt::join(names, ", ")), fmt::format("{}", fmt::join(texts, ", "))});
        return;
    }
    for (std::size_t at = 0; at < names.size(); ++at)
        fields.push_back({names[at], texts[at]});
}

void flatten(const Cell& row, std::string prefix, std::vector<Field>& fields)
{
    std::span<const Cell> cells = row.cells;
    if (row.isText() || std::ranges::all_of(cells, &Cell::isText)) {
        const auto texts = textsOf({&row, 1});
        fields.push_back({prefix + texts[0], fmt::format("{}", fmt::join(texts.begin() + 1, texts.end(), " | "))});
        return;
    }
    if (cells[0].isText()) {
        prefix += cells[0].text + ".";
        cells = cells.subspan(1);
    }
    const auto isFlat = [](const Cell& cell) {
        return !cell.isText() && std::ranges::all_of(cell.cells, &Cell::isText);
    };
    // A copy's two pointers share one row of headings.
    if (cells.size() == 3 && std::ranges::all_of(cells, isFlat) && cells[1].cells.size() == cells[2].cells.size() &&
        cells[0].cells.size() == 2 && cells[1].cells.size() > 2) {
        const auto perScope = (cells[1].cells.size() + 1) / 2;
        for (std::size_t at = 0; at < cells[1].cells.size(); ++at)
            fields.push_back(
                {prefix + cells[0].cells[at / perScope].text + "." + cells[1].cells[at].text, cells[2].cells[at].text});
    } else if (cells.size() == 2 && !cells[0].isText() && isFlat(cells[1])) {
        pairRows(cells[0], cells[1], prefix, fields);
    } else if (cells.size() == 2 && cells[0].isText()) {
        flatten({{}, {cells.begin(), cells.end()}}, prefix, fields);
    } else {
        for (const auto& cell : cells)
            flatten(cell, prefix, fields);
    }
}

NodeKind kindOf(std::string_view keyword)
{
    static const std::map<std::string_view, NodeKind> kinds{
        {"KERNEL", NodeKind::Kernel},
        {"MEMCPY", NodeKind::Memcpy},
        {"MEMSET", NodeKind::Memset},
        {"HOST", NodeKind::Host},
        {"EMPTY", NodeKind::Empty},
        {"EVENT_RECORD", NodeKind::EventRecord},
        {"EVENT_WAIT", NodeKind::EventWait},
        {"WAIT_EVENT", NodeKind::EventWait},
        {"MEM_ALLOC", NodeKind::MemAlloc},
        {"MEM_FREE", NodeKind::MemFree},
        {"BATCH_MEM_OP", NodeKind::BatchMemOp},
        {"CONDITIONAL", NodeKind::Conditional},
    };
    const auto found = kinds.find(keyword);
    return found == kinds.end() ? NodeKind::Unknown : found->second;
}

bool isGraphName(std::string_view text)
{
    constexpr std::string_view prefix = "graph_";
    return text.starts_with(prefix) && toInteger(text.substr(prefix.size()));
}

/// Reads "name<<<grid,block,shared>>>", where a dimension is a number or a list in braces.
void readLaunch(std::string_view text, Node& node)
{
    const auto open = text.rfind("<<<");
    node.name = trimmed(text.substr(0, open));
    if (open == std::string_view::npos)
        return;
    std::vector<Value> parts;
    bool inList = false;
    for (const auto piece : split(text.substr(open), "<>,")) {
        const auto digits = split(piece, "{}");
        const auto number = digits.size() == 1 ? toInteger(digits[0]) : std::nullopt;
        if (!number) {
            parts.clear();
            break;
        }
        (inList ? parts.back() : parts.emplace_back()).push_back(*number);
        inList = (inList || piece.starts_with('{')) && !piece.ends_with('}');
    }
    if (parts.size() != 3) {
        node.fields.push_back({"launch", std::string(text.substr(open))});
        return;
    }
    node.kernel.grid = parts[0];
    node.kernel.block = parts[1];
    node.kernel.grid.resize(3, 1);
    node.kernel.block.resize(3, 1);
    node.kernel.dynamicSharedBytes = parts[2][0];
}

std::string_view fieldText(const Node& node, std::string_view name)
{
    const auto found = std::ranges::find(node.fields, name, &Field::name);
    return found == node.fields.end() ? std::string_view() : found->text;
}

/// The product of numeric fields as a size; empty if one is missing.
std::string sizeFrom(const Node& node, std::initializer_list<std::string_view> names)
{
    std::uint64_t bytes = 1;
    for (const auto name : names) {
        const auto factor = toInteger(fieldText(node, name));
        if (!factor)
            return {};
        bytes *= *factor;
    }
    return formatBytes(bytes);
}

void readKernelFields(Node& node)
{
    if (const auto id = std::string(fieldText(node, "ID")); id.contains(" | ")) {
        const auto bar = id.find(" | ");
        std::ranges::find(node.fields, "ID", &Field::name)->text.resize(bar);
        readLaunch(std::string_view(id).substr(bar + 3), node);
    }
    for (const auto attribute : {Attribute::Priority, Attribute::Cooperative}) {
        const auto key = describe(attribute).key;
        if (const auto number = toInteger(fieldText(node, key))) {
            node.attributes[attribute] = {*number};
            std::erase_if(node.fields, [&](const Field& field) { return field.name == key; });
        }
    }
    const auto bytes = toInteger(fieldText(node, "accessPolicyWindow.num_bytes"));
    if (bytes == 0) {
        node.attributes[Attribute::AccessWindow] = {};
        std::erase_if(node.fields, [](const Field& field) { return field.name.starts_with("accessPolicyWindow."); });
    } else if (bytes) {
        const double hit = leadingNumber(fieldText(node, "accessPolicyWindow.hitRatio")).value_or(0);
        node.attributes[Attribute::AccessWindow] =
            AccessWindow{.bytes = *bytes, .hitPercent = std::lround(hit * 100)}.value();
    }
}

std::string detailOf(const Node& node)
{
    switch (node.kind) {
    case NodeKind::Memcpy: {
        const auto direction = fieldText(node, "kind");
        return std::string(trimmed(fmt::format("{} {}", direction.substr(0, direction.find(' ')),
                                               sizeFrom(node, {"Extent.Width", "Extent.Height", "Extent.Depth"}))));
    }
    case NodeKind::Memset:
        return sizeFrom(node, {"elementSize", "width", "height"});
    case NodeKind::MemAlloc:
        return sizeFrom(node, {"bytesize"});
    default:
        return std::string(fieldText(node, "Conditional Type"));
    }
}

void setKind(std::string_view keyword, DumpLabel& label)
{
    label.node.kind = kindOf(keyword);
    if (isGraphName(keyword))
        label.bodies.emplace_back(keyword);
    else if (label.node.kind == NodeKind::Unknown)
        label.node.name = keyword;
}

void readRecord(std::string_view text, DumpLabel& label)
{
    auto rows = parseCells(text, 0);
    if (rows.size() == 1 && !rows[0].isText())
        rows = std::vector(std::move(rows[0].cells));
    auto& node = label.node;
    setKind(rows[0].text, label);
    for (const auto& row : std::span(rows).subspan(rows[0].isText() ? 1 : 0))
        flatten(row, "", node.fields);
    if (node.kind == NodeKind::Kernel)
        readKernelFields(node);
    node.detail = detailOf(node);
}

void readLines(std::string_view text, bool isKernel, DumpLabel& label)
{
    const auto lines = split(text, "\n");
    auto& node = label.node;
    if (lines.size() < 2) {
        node.name = trimmed(text);
        return;
    }
    node.fields.push_back({"ID", std::string(lines[0])});
    if (isKernel) {
        node.kind = NodeKind::Kernel;
        std::string launch(lines[1]);
        std::erase(launch, '\\');
        readLaunch(launch, node);
    } else {
        setKind(lines[1], label);
    }
    for (const auto line : std::span(lines).subspan(2)) {
        const auto pair = split(line, "(,)");
        const auto bytes = line.starts_with('(') && pair.size() == 2 ? toInteger(pair[1]) : std::nullopt;
        const auto colon = line.find(':');
        if (bytes && node.kind == NodeKind::Memcpy) {
            node.detail = fmt::format("{} {}", pair[0], formatBytes(*bytes));
        } else if (bytes && node.kind == NodeKind::Memset) {
            node.detail = formatBytes(*bytes);
            node.fields.push_back({"value", std::string(pair[0])});
        } else if (colon != std::string_view::npos) {
            node.fields.push_back({std::string(line.substr(0, colon)), std::string(trimmed(line.substr(colon + 1)))});
        } else {
            node.fields.push_back({"text", std::string(line)});
        }
    }
}

} // namespace

DumpLabel readDumpLabel(std::string_view text, std::string_view shape)
{
    DumpLabel label;
    if (shape == "record")
        readRecord(text, label);
    else
        readLines(text, shape == "octagon", label);
    auto& node = label.node;
    for (const auto& field : node.fields)
        if (node.kind != NodeKind::Kernel && isGraphName(field.text))
            label.bodies.push_back(field.text);
    if (!label.bodies.empty() && node.kind == NodeKind::Unknown) {
        node.kind = NodeKind::ChildGraph;
        node.detail = label.bodies[0];
    }
    return label;
}

} // namespace graphtune
