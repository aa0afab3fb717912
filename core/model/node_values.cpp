#include "core/model/node_values.h"

#include "core/base/overloaded.h"

#include <cmath>

namespace graphtune {
namespace {

/// To four digits of the largest unit up to GiB, as captures before format 3 did.
std::uint64_t roundedBytes(std::uint64_t bytes)
{
    std::uint64_t unit = 1;
    while (unit < (1 << 30) && bytes >= unit * 1024)
        unit *= 1024;
    const auto amount = static_cast<double>(bytes) / static_cast<double>(unit);
    const double scale = amount < 10 ? 1000 : amount < 100 ? 100 : amount < 1000 ? 10 : 1;
    return std::llround(std::nearbyint(amount * scale) / scale * static_cast<double>(unit));
}

std::int64_t numberFor(const std::string& words)
{
    return static_cast<std::int64_t>(std::hash<std::string>()(words));
}

} // namespace

std::vector<NamedValue> namedValuesOf(const Node& node)
{
    std::vector<NamedValue> values;
    const auto add = [&](std::string_view name, std::optional<std::int64_t> number) {
        if (number)
            values.push_back({name, {*number}});
    };
    if (const auto* copy = std::get_if<CopyFacts>(&node.facts); copy && copy->extent.size() == 3) {
        add("Extent.Width", copy->extent[0]);
        add("Extent.Height", copy->extent[1]);
        add("Extent.Depth", copy->extent[2]);
    } else if (const auto* fill = std::get_if<FillFacts>(&node.facts)) {
        add("pitch", fill->pitch);
        add("elementSize", fill->elementSize);
        add("width", fill->width);
        add("height", fill->height);
    }
    add("Shared bytes", node.kernel.summedSharedBytes);
    if (!node.kernel.globalOffset.empty())
        values.push_back({"Global offset", node.kernel.globalOffset});
    return values;
}

std::optional<ByteCount> bytesOf(const Node& node)
{
    return std::visit(
        [](const auto& facts) -> std::optional<ByteCount> {
            if constexpr (requires { facts.bytes; })
                return facts.bytes;
            else
                return std::nullopt;
        },
        node.facts);
}

bool hasRoundedSize(const Node& node)
{
    return bytesOf(node).value_or(ByteCount()).isRounded;
}

Value summaryOf(const Node& node, bool roundSize)
{
    auto summary = std::visit(
        Overloaded{
            [](const CopyFacts& copy) {
                if (copy.from == MemoryType::Unknown)
                    return copy.otherDirection.empty() ? Value() : Value{numberFor(copy.otherDirection), 0};
                return Value{static_cast<std::int64_t>(copy.from), static_cast<std::int64_t>(copy.to)};
            },
            [](const ImageFacts& image) { return image.pixels; },
            [](const BatchFacts& batch) { return Value{batch.operations}; },
            [](const ConditionalFacts& condition) { return Value{static_cast<std::int64_t>(condition.type)}; },
            [](const ChildGraphFacts& child) { return Value{numberFor(child.name)}; },
            [](const OtherFacts& other) { return other.words.empty() ? Value() : Value{numberFor(other.words)}; },
            [](const auto& /*onlyBytes*/) { return Value(); }},
        node.facts);
    if (const auto bytes = bytesOf(node))
        summary.push_back(static_cast<std::int64_t>(roundSize ? roundedBytes(bytes->count) : bytes->count));
    return summary;
}

bool haveSameSummary(const Node& one, const Node& other)
{
    if (one.facts == other.facts)
        return true;
    const bool roundSize = hasRoundedSize(one) || hasRoundedSize(other);
    return summaryOf(one, roundSize) == summaryOf(other, roundSize);
}

std::span<const std::int64_t> significant(const Value& extents)
{
    std::span<const std::int64_t> rest = extents;
    while (rest.size() > 1 && rest.back() == 1)
        rest = rest.first(rest.size() - 1);
    return rest;
}

} // namespace graphtune
