#include "core/explain/diff/node_facts.h"

#include "core/base/text.h"
#include "core/model/labels.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace graphtune::explain {
namespace {

Digest hashOf(std::string_view text)
{
    return std::hash<std::string_view>()(text);
}

/// Without trailing ones, so that 8 equals 8x1x1.
std::span<const std::int64_t> significant(const Value& extents)
{
    std::span<const std::int64_t> rest = extents;
    while (rest.size() > 1 && rest.back() == 1)
        rest = rest.first(rest.size() - 1);
    return rest;
}

Digest withNumbers(Digest hash, std::span<const std::int64_t> numbers)
{
    for (const auto number : numbers)
        hash = mixed(hash, number);
    return mixed(hash, numbers.size());
}

bool isIdentifier(const Field& field)
{
    const std::string_view name = field.name;
    return name == "ID" || name == sourceNodeField || name.ends_with("andle") || name.starts_with("Stream") ||
           name.ends_with("ptr") || field.text.starts_with("graph_") ||
           (field.text.starts_with("0x") && name != "value");
}

/// A dump describes a child graph by its number, which means nothing in another file.
std::string_view comparedDetail(const Node& node)
{
    return node.kind == NodeKind::ChildGraph ? std::string_view() : node.detail;
}

std::string peersOf(const Node& node)
{
    return node.peerCopy ? node.peerCopy->from + " to " + node.peerCopy->to : "none";
}

void compareLaunches(const KernelFacts& old, const KernelFacts& fresh, bool sameFunction,
                     std::vector<FieldChange>& changes)
{
    const auto extents = [&](const char* field, const Value& before, const Value& after) {
        if (!before.empty() && !after.empty() && !std::ranges::equal(significant(before), significant(after)))
            changes.push_back({field, fmt::to_string(fmt::join(significant(before), "x")),
                               fmt::to_string(fmt::join(significant(after), "x"))});
    };
    const auto number = [&](const char* field, const auto& before, const auto& after) {
        if (before && after && before != after)
            changes.push_back({field, std::to_string(*before), std::to_string(*after)});
    };
    extents("grid", old.grid, fresh.grid);
    extents("block", old.block, fresh.block);
    number("dynamic shared bytes", old.dynamicSharedBytes, fresh.dynamicSharedBytes);
    if (sameFunction) {
        number("static shared bytes", old.staticSharedBytes, fresh.staticSharedBytes);
        number("registers", old.registers, fresh.registers);
    }
}

} // namespace

NodeComparer::Known::Known(const Graph& graph)
{
    for (const auto& node : graph.nodes) {
        launchShapes |= !node.kernel.grid.empty();
        for (const auto& [attribute, value] : node.attributes)
            attributes.insert(attribute);
        for (const auto& field : node.fields)
            if (!isIdentifier(field))
                fields.insert(field.name);
    }
}

NodeComparer::NodeComparer(const Graph& old, const Graph& fresh)
    : m_old(old), m_new(fresh), m_bothFromDrivers(old.flags && fresh.flags)
{
}

const std::string& NodeComparer::functionOf(const Node& node)
{
    const auto [entry, isNew] = m_functions.try_emplace(node.name);
    if (isNew) {
        entry->second = demangled(node.name);
        // Demanglers disagree on the space in "> >".
        std::erase(entry->second, ' ');
    }
    return entry->second;
}

Digest NodeComparer::labelOf(const Node& node, Digest name) const
{
    Digest label = name;
    if (m_old.launchShapes && m_new.launchShapes)
        label = withNumbers(withNumbers(label, significant(node.kernel.grid)), significant(node.kernel.block));
    for (const auto& [attribute, value] : node.attributes)
        if (m_old.attributes.contains(attribute) && m_new.attributes.contains(attribute))
            label = withNumbers(label, value);
    for (const auto& field : node.fields)
        if (!isIdentifier(field) && m_old.fields.contains(field.name) && m_new.fields.contains(field.name))
            label = mixed(label, hashOf(field.text));
    return mixed(label, hashOf(comparedDetail(node)));
}

std::vector<Signature> NodeComparer::signaturesOf(const Graph& graph)
{
    std::vector<Signature> signatures(graph.nodes.size());
    // From the end, so that the nodes inside a holder have been added to its label by its turn.
    for (auto id = signatures.size(); id-- > 0;) {
        const auto& node = graph.nodes[id];
        auto& signature = signatures[id];
        signature.kind = mixed(0, static_cast<Digest>(node.kind));
        signature.name = mixed(signature.kind, hashOf(functionOf(node)));
        signature.label += labelOf(node, signature.name);
        if (node.parent)
            signatures[*node.parent].label += mixed(node.body, signature.label);
    }
    return signatures;
}

std::vector<FieldChange> NodeComparer::differences(const Node& old, const Node& fresh)
{
    std::vector<FieldChange> changes;
    const bool sameFunction =
        old.name == fresh.name || old.name.empty() || fresh.name.empty() || functionOf(old) == functionOf(fresh);
    if (!sameFunction)
        changes.push_back(
            {old.kind == NodeKind::Kernel ? "function" : "name", demangled(old.name), demangled(fresh.name)});
    compareLaunches(old.kernel, fresh.kernel, sameFunction, changes);
    for (const auto& [attribute, before] : old.attributes)
        if (const auto after = fresh.attributes.find(attribute);
            after != fresh.attributes.end() && after->second != before)
            changes.push_back({std::string(describe(attribute).key), formatValue(attribute, before),
                               formatValue(attribute, after->second)});

    // Only a driver leaves out a field because it is not set.
    const auto compareFields = [&](const Node& one, const Node& other, bool fromOld) {
        std::map<std::string_view, std::size_t> repeats;
        for (const auto& field : one.fields) {
            if (isIdentifier(field))
                continue;
            auto skipped = repeats[field.name]++;
            const auto twin = std::ranges::find_if(
                other.fields, [&](const Field& each) { return each.name == field.name && skipped-- == 0; });
            if (twin == other.fields.end() && m_bothFromDrivers)
                changes.push_back({field.name, fromOld ? field.text : "none", fromOld ? "none" : field.text});
            else if (twin != other.fields.end() && fromOld && twin->text != field.text)
                changes.push_back({field.name, field.text, twin->text});
        }
    };
    compareFields(old, fresh, true);
    compareFields(fresh, old, false);
    // The detail sums up the fields, so it would say the same again.
    if (changes.empty() && !comparedDetail(old).empty() && !fresh.detail.empty() && old.detail != fresh.detail)
        changes.push_back({"detail", old.detail, fresh.detail});
    if (m_bothFromDrivers && peersOf(old) != peersOf(fresh))
        changes.push_back({"GPUs", peersOf(old), peersOf(fresh)});
    if (m_bothFromDrivers && old.kernel.deviceUpdatable != fresh.kernel.deviceUpdatable)
        changes.push_back({"device-updatable", old.kernel.deviceUpdatable ? "yes" : "no",
                           fresh.kernel.deviceUpdatable ? "yes" : "no"});
    return changes;
}

std::vector<std::string> NodeComparer::uncompared() const
{
    std::vector<std::string> facts;
    if (m_old.launchShapes != m_new.launchShapes)
        facts.emplace_back("launch shapes");
    for (const auto& info : attributeTable())
        if (m_old.attributes.contains(info.id) != m_new.attributes.contains(info.id))
            facts.push_back(lowered(info.label));
    return facts;
}

} // namespace graphtune::explain
