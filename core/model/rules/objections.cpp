#include "core/model/rules/objections.h"

#include "core/model/edits.h"

#include <fmt/ranges.h>

namespace graphtune {
namespace {

std::string_view causeOf(Objection objection)
{
    switch (objection) {
    case Objection::OtherBytes:
        return "the kernel gave other bytes in a rehearsal";
    case Objection::Crash:
        return "the kernel crashed in a rehearsal";
    case Objection::Hang:
        return "the kernel did not end in a rehearsal";
    case Objection::Refused:
        return "the driver refused the launch in a rehearsal";
    case Objection::DependsOnOrder:
        return "the kernel gave other bytes when a rehearsal ran its work-items in another order";
    case Objection::NotRehearsed:
        break;
    }
    return "the kernel could not be rehearsed in another order and on other data";
}

} // namespace

std::vector<std::string> objectionLines(const Graph& graph, std::span<const RuledOut> ruledOut)
{
    struct Group {
        NodeId first = 0;
        std::set<Value> sizes = {};
    };
    std::map<std::pair<std::string_view, Objection>, Group> groups;
    for (const auto& [node, size, objection] : ruledOut)
        groups.try_emplace({graph.nodes.at(node).name, objection}, Group{node}).first->second.sizes.insert(size);
    std::vector<std::string> lines;
    for (const auto& [key, group] : groups) {
        std::vector<std::string> sizes;
        sizes.reserve(group.sizes.size());
        for (const auto& size : group.sizes)
            sizes.push_back(formatValue(Attribute::WorkGroupSize, size));
        const bool concernsKernel = key.second == Objection::DependsOnOrder || key.second == Objection::NotRehearsed;
        const auto subject = concernsKernel      ? std::string("Any other work-group size is")
                             : sizes.size() == 1 ? fmt::format("Work-group size {} is", sizes[0])
                                                 : fmt::format("Work-group sizes {} are", fmt::join(sizes, ", "));
        lines.push_back(
            fmt::format("{} ruled out on {}: {}.", subject, mention(graph, group.first), causeOf(key.second)));
    }
    return lines;
}

} // namespace graphtune
