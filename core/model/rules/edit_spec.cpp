#include "core/model/rules/edit_spec.h"

#include "core/base/text.h"
#include "core/model/labels.h"
#include "core/model/rules/edit_rules.h"

#include <fnmatch.h>

#include <algorithm>

namespace graphtune {
namespace {

std::optional<std::pair<std::int64_t, std::int64_t>> rangeIn(std::string_view term)
{
    const auto bounds = split(term, "-");
    if (bounds.empty() || bounds.size() > 2 || !toInteger(bounds.front()) || !toInteger(bounds.back()))
        return std::nullopt;
    return std::pair(*toInteger(bounds.front()), *toInteger(bounds.back()));
}

bool nameMatches(std::span<const std::string> patterns, const Node& node)
{
    for (const auto& name : {nodeTitle(node), node.name, demangled(node.name)})
        for (const auto& pattern : patterns)
            if (::fnmatch(pattern.c_str(), name.c_str(), 0) == 0)
                return true;
    return false;
}

} // namespace

EditSpec EditSpec::parse(std::string_view text)
{
    const auto equals = text.find('=');
    const auto colon = text.rfind(':', equals);
    if (equals == std::string_view::npos || colon == std::string_view::npos || colon == 0)
        throw Error("\"{}\" is not an edit. Write NODES:ATTRIBUTE=VALUE, as in 'blur_*:priority=-1'.", text);
    const auto key = trimmed(text.substr(colon + 1, equals - colon - 1));
    const auto kind = editKindByKey(lowered(key));
    if (!kind)
        throw Error("There is no attribute \"{}\". `graphtune attributes` lists them.", key);
    const auto value = parseValue(*kind, text.substr(equals + 1));
    if (!value)
        throw Error("{}", value.error());
    return {std::string(text.substr(0, colon)), *kind, *value};
}

std::vector<NodeId> EditSpec::matches(const Graph& graph) const
{
    std::vector<bool> isNumbered(graph.nodes.size());
    std::vector<std::string> patterns;
    for (const auto term : split(nodes, ",")) {
        if (const auto range = rangeIn(term))
            for (auto id = range->first; id <= range->second && id < std::ssize(graph.nodes); ++id)
                isNumbered[id] = true;
        else
            patterns.emplace_back(term);
    }
    std::map<std::string_view, bool> isNamed;
    std::vector<NodeId> found;
    for (NodeId id = 0; id < graph.nodes.size(); ++id) {
        const auto& node = graph.nodes[id];
        if (node.kind != NodeKind::Kernel)
            continue;
        const auto [named, isNew] = isNamed.try_emplace(node.name);
        if (isNew)
            named->second = nameMatches(patterns, node);
        if (named->second || isNumbered[id])
            found.push_back(id);
    }
    return found;
}

bool allMatch(const Graph& graph, std::span<const EditSpec> specs)
{
    return std::ranges::none_of(specs, [&](const auto& spec) { return spec.matches(graph).empty(); });
}

Edits resolveEdits(const Graph& graph, std::span<const EditSpec> specs)
{
    Edits edits;
    for (const auto& spec : specs) {
        const auto nodes = spec.matches(graph);
        if (nodes.empty())
            throw Error("\"{}\" matches no kernel of {}.", spec.nodes, graph.name);
        for (const NodeId node : nodes)
            setEdit(graph, edits, {node, spec.kind}, spec.value);
    }
    requireValid(graph, edits);
    if (edits.empty())
        throw Error("Those kernels of {} already have these values.", graph.name);
    return edits;
}

} // namespace graphtune
