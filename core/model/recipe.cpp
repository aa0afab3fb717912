#include "core/model/recipe.h"

#include <fnmatch.h>

#include <algorithm>

namespace graphtune {
namespace {

bool callsKernel(const Node& node, const std::string& kernel)
{
    return node.kind == NodeKind::Kernel &&
           (node.name == kernel || (kernel.contains('*') && ::fnmatch(kernel.c_str(), node.name.c_str(), 0) == 0));
}

std::map<std::string_view, std::vector<NodeId>> nodesByKernel(const Graph& graph)
{
    std::map<std::string_view, std::vector<NodeId>> nodes;
    for (NodeId id = 0; id < graph.nodes.size(); ++id)
        if (graph.nodes[id].kind == NodeKind::Kernel)
            nodes[graph.nodes[id].name].push_back(id);
    return nodes;
}

std::vector<NodeId> callers(const Graph& graph, const std::map<std::string_view, std::vector<NodeId>>& byKernel,
                            const std::string& kernel)
{
    std::vector<NodeId> found;
    const auto [first, last] =
        kernel.contains('*') ? std::pair(byKernel.begin(), byKernel.end()) : byKernel.equal_range(kernel);
    for (const auto& [name, nodes] : std::ranges::subrange(first, last))
        if (callsKernel(graph.nodes[nodes[0]], kernel))
            found.insert(found.end(), nodes.begin(), nodes.end());
    return found;
}

} // namespace

void Recipe::set(const Graph& graph, const Edits& edits, std::int64_t streamPriority)
{
    const auto [shape, sizes] = fingerprintOf(graph);
    std::erase_if(rules, [&](const RecipeRule& rule) { return rule.shape == shape && rule.sizes == sizes; });
    if (edits.empty())
        return;
    std::map<std::tuple<std::string, EditKind, Value>, std::vector<NodeId>> settings;
    for (const auto& [key, value] : edits)
        settings[{graph.nodes.at(key.node).name, key.kind, value}].push_back(key.node);
    const auto device = graph.device.value_or(Device());
    auto& rule =
        rules.emplace_back(RecipeRule{graph.backend, shape, sizes, device.name, device.driver, streamPriority, {}});
    const auto byKernel = nodesByKernel(graph);
    for (const auto& [setting, nodes] : settings) {
        const auto& [kernel, kind, value] = setting;
        const bool isAll = callers(graph, byKernel, kernel).size() == nodes.size();
        rule.edits.push_back({kernel, isAll ? std::vector<NodeId>() : nodes, kind, value});
    }
}

std::optional<std::size_t> Recipe::ruleFor(const Graph& graph) const
{
    const auto [shape, sizes] = fingerprintOf(graph);
    std::optional<std::size_t> best;
    int bestFit = -1;
    for (std::size_t at = 0; at < rules.size(); ++at) {
        const auto& rule = rules[at];
        const int fit = (rule.shape == shape ? 1 : 0) + (rule.sizes == sizes ? 2 : 0);
        if (rule.backend == graph.backend && rule.shape.value_or(shape) == shape && fit > bestFit &&
            editsFor(rule, graph)) {
            best = at;
            bestFit = fit;
        }
    }
    return best;
}

std::optional<Edits> editsFor(const RecipeRule& rule, const Graph& graph)
{
    const auto byKernel = nodesByKernel(graph);
    Edits edits;
    for (const auto& edit : rule.edits) {
        const auto matches = [&](NodeId id) {
            return id < graph.nodes.size() && callsKernel(graph.nodes[id], edit.kernel);
        };
        const auto nodes = edit.nodes.empty() ? callers(graph, byKernel, edit.kernel) : edit.nodes;
        if (nodes.empty() || !std::ranges::all_of(nodes, matches))
            return std::nullopt;
        for (const NodeId id : nodes)
            setEdit(graph, edits, {id, edit.kind}, edit.value);
    }
    return edits;
}

} // namespace graphtune
