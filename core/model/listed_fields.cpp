#include "core/model/listed_fields.h"

#include "core/base/text.h"

#include <algorithm>

namespace graphtune {
namespace {

/// The number in a field, which from then on is only shown.
std::optional<std::int64_t> takeNumber(Node& node, std::string_view name)
{
    const auto field = std::ranges::find(node.fields, name, &ListedField::name);
    const auto number = field == node.fields.end() ? std::nullopt : toInteger(field->text);
    if (number)
        field->role = FieldRole::Restated;
    return number;
}

/// Empty if a factor is.
std::optional<ByteCount> productOf(std::initializer_list<std::optional<std::int64_t>> factors)
{
    ByteCount bytes{1};
    for (const auto& factor : factors) {
        if (!factor)
            return std::nullopt;
        bytes.count *= *factor;
    }
    return bytes;
}

CopyFacts copyFromFields(Node& node)
{
    // The driver's own call gives each side's memory type where the runtime's gives a kind.
    const auto source = fieldText(node, "src.MemoryType").substr(0, 1);
    const auto kind = fieldText(node, "kind");
    auto copy =
        copyGoing(source.empty() ? std::string(kind.substr(0, kind.find(' ')))
                                 : fmt::format("{}to{}", source, fieldText(node, "dst.MemoryType").substr(0, 1)));
    for (const auto* name : {"Extent.Width", "Extent.Height", "Extent.Depth"})
        if (const auto number = takeNumber(node, name))
            copy.extent.push_back(*number);
    if (copy.extent.size() == 3)
        copy.bytes = productOf({copy.extent[0], copy.extent[1], copy.extent[2]});
    else
        copy.extent.clear();
    return copy;
}

FillFacts fillFromFields(Node& node)
{
    FillFacts fill{.pitch = takeNumber(node, "pitch"),
                   .elementSize = takeNumber(node, "elementSize"),
                   .width = takeNumber(node, "width"),
                   .height = takeNumber(node, "height")};
    const auto depth = fieldText(node, "depth");
    fill.bytes = productOf({fill.elementSize, fill.width, fill.height, toInteger(depth.empty() ? "1" : depth)});
    return fill;
}

} // namespace

std::string_view fieldText(const Node& node, std::string_view name)
{
    const auto found = std::ranges::find(node.fields, name, &ListedField::name);
    return found == node.fields.end() ? std::string_view() : found->text;
}

CopyFacts copyGoing(std::string_view direction)
{
    const auto typeAt = [&](std::size_t at) { return static_cast<MemoryType>(memoryLetters.find(direction[at])); };
    const auto isLetter = [&](std::size_t at) { return memoryLetters.substr(1).contains(direction[at]); };
    if (direction.size() == 4 && direction.substr(1, 2) == "to" && isLetter(0) && isLetter(3))
        return {typeAt(0), typeAt(3)};
    return {.otherDirection = std::string(direction)};
}

KindFacts conditionalOfType(std::string_view type)
{
    using enum ConditionalType;
    for (const auto& [word, known] : {std::pair("IF", If), {"WHILE", While}, {"SWITCH", Switch}})
        if (type == word)
            return ConditionalFacts{known};
    return OtherFacts{std::string(type)};
}

void readFactsFromFields(Node& node)
{
    if (node.kind == NodeKind::Memcpy)
        node.facts = copyFromFields(node);
    else if (node.kind == NodeKind::Memset)
        node.facts = fillFromFields(node);
    else if (node.kind != NodeKind::MemAlloc)
        node.facts = conditionalOfType(fieldText(node, "Conditional Type"));
    else if (const auto bytes = productOf({toInteger(fieldText(node, "bytesize"))}))
        node.facts = AllocationFacts{*bytes};
}

void markIdentifiers(Node& node)
{
    for (auto& [name, text, role] : node.fields)
        if (name == "ID" || name.ends_with("andle") || name.starts_with("Stream") || name.ends_with("ptr") ||
            text.starts_with("graph_") || (text.starts_with("0x") && name != "value"))
            role = FieldRole::Identifier;
}

} // namespace graphtune
