#include "core/formats/dump_label.h"

#include "core/base/text.h"
#include "core/formats/dump_record.h"
#include "core/model/listed_fields.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace graphtune {
namespace {

constexpr std::string_view launchOpening = R"(\<\<\<)";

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
        {"EXTERNAL_SEMAPHORE_SIGNAL", NodeKind::SemaphoreSignal},
        {"EXTERNAL_SEMAPHORE_WAIT", NodeKind::SemaphoreWait},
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

/// Numbers, or lists of them in brackets, between commas. Empty if there is anything else.
std::vector<Value> launchParts(std::string_view text)
{
    std::vector<Value> parts;
    parts.reserve(4);
    bool inList = false;
    for (const char* at = text.begin(); at != text.end();) {
        std::int64_t number = 0;
        if (const auto [end, error] = std::from_chars(at, text.end(), number); error == std::errc()) {
            if (!inList)
                parts.emplace_back().reserve(3);
            parts.back().push_back(number);
            at = end;
            continue;
        }
        const char mark = *at++;
        if (mark == '{' || mark == '(')
            parts.emplace_back();
        else if (!std::string_view("})<>\\, ").contains(mark))
            return {};
        inList = mark == '{' || mark == '(' || (inList && mark != '}' && mark != ')');
    }
    return std::ranges::any_of(parts, &Value::empty) ? std::vector<Value>() : parts;
}

/// Reads "name\<\<\<grid,block,shared\>\>\>". HIP 7 adds the threads that do not fill a block, before `shared`.
void readLaunch(std::string_view text, DumpLabel& label)
{
    auto& node = label.node;
    const auto escaped = text.rfind(launchOpening);
    const auto open = escaped != std::string_view::npos ? escaped : text.rfind("<<<");
    node.name = unescaped(trimmed(text.substr(0, open)));
    if (open == std::string_view::npos)
        return;
    auto parts = launchParts(text.substr(open));
    label.isHip |= text.substr(open).contains('(');
    if (parts.size() != 3 && (parts.size() != 4 || !label.isHip)) {
        node.fields.push_back({"launch", unescaped(text.substr(open))});
        return;
    }
    if (parts.size() == 4 && std::ranges::max(parts[2]) > 0)
        node.fields.push_back({"remaining threads", fmt::format("{}", fmt::join(parts[2], "x"))});
    node.kernel.grid = std::move(parts[0]);
    node.kernel.block = std::move(parts[1]);
    node.kernel.grid.resize(3, 1);
    node.kernel.block.resize(3, 1);
    node.kernel.dynamicSharedBytes = parts.back()[0];
}

void readKernelFields(DumpLabel& label)
{
    auto& node = label.node;
    if (const auto id = std::string(fieldText(node, "ID")); id.contains(" | ")) {
        const auto bar = id.find(" | ");
        std::ranges::find(node.fields, "ID", &ListedField::name)->text.resize(bar);
        readLaunch(std::string_view(id).substr(bar + 3), label);
    }
    for (const auto attribute : {Attribute::Priority, Attribute::Cooperative}) {
        const auto key = describe(attribute).key;
        if (const auto number = toInteger(fieldText(node, key))) {
            node.attributes[attribute] = {*number};
            std::erase_if(node.fields, [&](const ListedField& field) { return field.name == key; });
        }
    }
    const auto bytes = toInteger(fieldText(node, "accessPolicyWindow.num_bytes"));
    if (bytes == 0) {
        node.attributes[Attribute::AccessWindow] = {};
        std::erase_if(node.fields,
                      [](const ListedField& field) { return field.name.starts_with("accessPolicyWindow."); });
    } else if (bytes) {
        const double hit = leadingNumber(fieldText(node, "accessPolicyWindow.hitRatio")).value_or(0);
        node.attributes[Attribute::AccessWindow] =
            AccessWindow{.bytes = *bytes, .hitPercent = std::lround(hit * 100)}.value();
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

void readLine(std::string_view line, DumpLabel& label)
{
    auto& node = label.node;
    const auto pair = split(line, "(,)");
    const auto bytes = line.starts_with('(') && pair.size() == 2 ? toInteger(pair[1]) : std::nullopt;
    const auto colon = line.find(':');
    label.isHip |= line.starts_with("StreamId:");
    const auto size = bytes ? std::optional(ByteCount{static_cast<std::uint64_t>(*bytes)}) : std::nullopt;
    if (node.kind == NodeKind::Memcpy && (size || (line.starts_with('(') && pair.size() == 1))) {
        node.facts.emplace<CopyFacts>(copyGoing(pair[0])).bytes = size;
    } else if (size && node.kind == NodeKind::Memset) {
        node.facts = FillFacts{size};
        node.fields.push_back({"value", std::string(pair[0])});
    } else if (colon != std::string_view::npos) {
        node.fields.push_back({std::string(line.substr(0, colon)), std::string(trimmed(line.substr(colon + 1)))});
    } else {
        node.fields.push_back({"text", std::string(line)});
    }
}

/// The name and shape in "{ID | 3 | name\<\<\<shape\>\>\>}", with the bar before them. HIP does not escape the braces
/// and bars in a name, so it cannot be found as a cell.
std::string_view launchCell(std::string_view record)
{
    constexpr std::string_view closing = R"(\>\>\>)";
    constexpr std::string_view heading = "{ID |";
    const auto row = record.find(heading);
    const auto bar = row == std::string_view::npos ? row : record.find('|', row + heading.size());
    const auto end = record.find(closing, record.find(launchOpening, bar));
    return end == std::string_view::npos ? std::string_view() : record.substr(bar, end + closing.size() - bar);
}

void readRecord(std::string_view text, DumpLabel& label)
{
    // HIP's environment variable adds lines after the record.
    const auto trailer = text.substr(std::min(text.find("StreamId:", text.rfind('}')), text.size()));
    text.remove_suffix(trailer.size());
    const auto launch = launchCell(text);
    std::string rest(text);
    if (!launch.empty())
        rest.erase(launch.begin() - text.begin(), launch.size());
    auto& node = label.node;
    setKind(readRecordFields(rest, node.fields), label);
    if (!launch.empty())
        readLaunch(launch.substr(1), label);
    if (node.kind == NodeKind::Kernel)
        readKernelFields(label);
    // The driver's own call names it otherwise than the runtime's.
    if (const auto width = std::ranges::find(node.fields, "Extent.WidthInBytes", &ListedField::name);
        width != node.fields.end())
        width->name = "Extent.Width";
    readFactsFromFields(node);
    for (const auto line : split(trailer, "\n"))
        readLine(line, label);
    node.fields.shrink_to_fit();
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
        readLaunch(lines[1], label);
    } else {
        setKind(lines[1], label);
    }
    for (const auto line : std::span(lines).subspan(2))
        readLine(line, label);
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
        node.facts = ChildGraphFacts{label.bodies[0]};
    }
    markIdentifiers(node);
    return label;
}

} // namespace graphtune
