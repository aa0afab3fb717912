#include "core/explain/diff/node_facts.h"

#include "core/base/overloaded.h"
#include "core/base/text.h"
#include "core/model/labels.h"
#include "core/model/node_values.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace graphtune::explain {
namespace {

Digest hashOf(std::string_view text)
{
    return std::hash<std::string_view>()(text);
}

Digest withNumbers(Digest hash, std::span<const std::int64_t> numbers)
{
    for (const auto number : numbers)
        hash = mixed(hash, number);
    return mixed(hash, numbers.size());
}

/// A dump describes a child graph by its number, which means nothing in another file.
bool hasComparedSummary(const Node& node)
{
    return node.kind != NodeKind::Kernel && node.kind != NodeKind::ChildGraph && !summaryOf(node, false).empty();
}

FieldChange summaryChange(const Node& old, const Node& fresh)
{
    FieldChange change{"detail", nodeDetail(old), nodeDetail(fresh)};
    const auto before = bytesOf(old);
    const auto after = bytesOf(fresh);
    // The detail rounds sizes, so it cannot show a small change of one.
    if (before && after && summaryOf(old, true) == summaryOf(fresh, true))
        change = {"bytes", std::to_string(before->count), std::to_string(after->count)};
    return change;
}

std::string peersOf(const Node& node)
{
    const auto& gpus = node.as<CopyFacts>().gpus;
    return gpus.empty() ? "none" : fmt::to_string(fmt::join(gpus, " to "));
}

/// Pairs two nodes' facts by name, the nth of a name with the nth. `missingCounts` makes a change of one that has no
/// twin.
template <typename Fact>
void compareNamesakes(const std::vector<Fact>& old, const std::vector<Fact>& fresh, bool missingCounts,
                      std::vector<Difference>& changes)
{
    const auto textOf =
        Overloaded{[](const ListedField& field) { return field.text; },
                   [](const NamedValue& named) { return fmt::to_string(fmt::join(named.value, ", ")); }};
    for (const bool fromOld : {true, false}) {
        const auto& others = fromOld ? fresh : old;
        std::map<std::string_view, std::size_t> repeats;
        for (const auto& fact : fromOld ? old : fresh) {
            if constexpr (std::same_as<Fact, ListedField>)
                if (fact.role != FieldRole::Compared)
                    continue;
            auto skipped = repeats[fact.name]++;
            const auto twin = std::ranges::find_if(
                others, [&](const Fact& each) { return each.name == fact.name && skipped-- == 0; });
            if (twin == others.end() && missingCounts)
                changes.push_back(
                    {{std::string(fact.name), fromOld ? textOf(fact) : "none", fromOld ? "none" : textOf(fact)}});
            else if (twin != others.end() && fromOld && *twin != fact)
                changes.push_back({{std::string(fact.name), textOf(fact), textOf(*twin)}});
        }
    }
}

void compareLaunches(const KernelFacts& old, const KernelFacts& fresh, bool sameFunction,
                     std::vector<Difference>& changes)
{
    const auto extents = [&](const char* field, const Value& before, const Value& after) {
        if (!before.empty() && !after.empty() && !std::ranges::equal(significant(before), significant(after)))
            changes.push_back({{field, fmt::to_string(fmt::join(significant(before), "x")),
                                fmt::to_string(fmt::join(significant(after), "x"))}});
    };
    const auto number = [&](const char* field, const auto& before, const auto& after) {
        if (before && after && before != after)
            changes.push_back({{field, std::to_string(*before), std::to_string(*after)}});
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
            if (field.role == FieldRole::Compared)
                fields.insert(field.name);
        for (const auto& named : namedValuesOf(node))
            fields.insert(named.name);
        roundedSizes |= hasRoundedSize(node);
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
    const auto bothGive = [&](std::string_view fact) {
        return m_old.fields.contains(fact) && m_new.fields.contains(fact);
    };
    for (const auto& field : node.fields)
        if (field.role == FieldRole::Compared && bothGive(field.name))
            label = mixed(label, hashOf(field.text));
    for (const auto& named : namedValuesOf(node))
        if (bothGive(named.name))
            label = withNumbers(label, named.value);
    return withNumbers(label,
                       hasComparedSummary(node) ? summaryOf(node, m_old.roundedSizes || m_new.roundedSizes) : Value());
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

std::vector<Difference> NodeComparer::differences(const Node& old, const Node& fresh)
{
    std::vector<Difference> changes;
    const bool sameFunction =
        old.name == fresh.name || old.name.empty() || fresh.name.empty() || functionOf(old) == functionOf(fresh);
    if (!sameFunction)
        changes.push_back(
            {{old.kind == NodeKind::Kernel ? "function" : "name", demangled(old.name), demangled(fresh.name)},
             {},
             old.kind == NodeKind::Kernel});
    compareLaunches(old.kernel, fresh.kernel, sameFunction, changes);
    for (const auto& [attribute, before] : old.attributes)
        if (const auto after = fresh.attributes.find(attribute);
            after != fresh.attributes.end() && after->second != before)
            changes.push_back({{std::string(describe(attribute).key), formatValue(attribute, before),
                                formatValue(attribute, after->second)},
                               attribute});

    const auto firstField = changes.size();
    // Only a driver leaves out a field because it is not set.
    compareNamesakes(old.fields, fresh.fields, m_bothFromDrivers, changes);
    compareNamesakes(namedValuesOf(old), namedValuesOf(fresh), m_bothFromDrivers, changes);
    // In the order in which a dump lists them.
    std::ranges::stable_sort(std::span(changes).subspan(firstField), {}, [&](const Difference& change) {
        return std::ranges::find(old.fields, change.what.field, &ListedField::name);
    });
    // The summary follows from those, so it would say the same again.
    if (changes.empty() && hasComparedSummary(old) && hasComparedSummary(fresh) && !haveSameSummary(old, fresh))
        changes.push_back({summaryChange(old, fresh)});
    if (m_bothFromDrivers && old.as<CopyFacts>().gpus != fresh.as<CopyFacts>().gpus)
        changes.push_back({{"GPUs", peersOf(old), peersOf(fresh)}});
    if (m_bothFromDrivers && old.kernel.deviceUpdatable != fresh.kernel.deviceUpdatable)
        changes.push_back({{"device-updatable", old.kernel.deviceUpdatable ? "yes" : "no",
                            fresh.kernel.deviceUpdatable ? "yes" : "no"}});
    return changes;
}

std::vector<std::string> NodeComparer::uncompared() const
{
    std::vector<std::string> facts;
    if (m_old.launchShapes != m_new.launchShapes)
        facts.emplace_back("launch shapes");
    for (const auto attribute : allAttributes())
        if (m_old.attributes.contains(attribute) != m_new.attributes.contains(attribute))
            facts.push_back(lowered(describe(attribute).label));
    return facts;
}

} // namespace graphtune::explain
