#include "core/explain/doctor/finding.h"

#include "core/base/text.h"
#include "core/model/rules/edit_rules.h"

#include <algorithm>

namespace graphtune::explain {

std::string_view severityName(Severity severity)
{
    return severity == Severity::Warning ? "warning" : "note";
}

std::string findingsHeadline(std::span<const Finding> findings)
{
    const auto warnings = static_cast<std::size_t>(std::ranges::count(findings, Severity::Warning, &Finding::severity));
    if (findings.empty())
        return "No findings";
    return (warnings > 0 ? counted(warnings, "warning") : "No warnings") +
           (warnings < findings.size() ? ", " + counted(findings.size() - warnings, "note") : "");
}

std::string placeOf(const Finding& finding, const Capture& capture)
{
    if (!finding.graph)
        return "The whole run";
    return capture.graphs().at(*finding.graph).graph.frame().name +
           (finding.alsoIn.empty() ? "" : ", and " + counted(finding.alsoIn.size(), "other graph"));
}

Edits editsOf(const Finding& finding, const Graph& graph)
{
    Edits edits;
    if (!finding.cure)
        return edits;
    for (const NodeId node : finding.cure->nodes.empty() ? finding.nodes : finding.cure->nodes) {
        const EditKey key{node, finding.cure->kind};
        const auto value = finding.cure->value ? finding.cure->value : effectiveValue(graph, {}, key);
        if (value && invalidReason(graph, key, *value).empty())
            setEdit(graph, edits, key, *value);
    }
    return edits;
}

std::vector<std::string> editSpecs(const Edits& edits)
{
    std::map<std::string, std::vector<std::pair<NodeId, NodeId>>> ranges;
    for (const auto& [key, value] : edits) {
        auto& runs = ranges[fmt::format("{}={}", describe(key.kind).key, formatValue(key.kind, value))];
        if (runs.empty() || runs.back().second + 1 != key.node)
            runs.emplace_back(key.node, key.node);
        runs.back().second = key.node;
    }
    std::vector<std::string> specs;
    for (const auto& [setting, runs] : ranges) {
        auto& spec = specs.emplace_back();
        for (const auto& [first, last] : runs)
            spec += first == last ? fmt::format("{},", first) : fmt::format("{}-{},", first, last);
        spec.back() = ':';
        spec += setting;
    }
    return specs;
}

} // namespace graphtune::explain
