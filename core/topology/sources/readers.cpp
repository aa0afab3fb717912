#include "core/topology/sources/readers.h"

#include "core/base/text.h"
#include "core/model/topology/assemble.h"

#include <pugixml.hpp>

#include <algorithm>

namespace graphtune {
namespace {

constexpr std::size_t maxTopologyBytes = 64 << 20;
constexpr int maxXmlDepth = 128;

/// The element `name`, wherever it stands in the text.
std::optional<Topology> readXml(std::string_view text, const std::string& name, Topology (*read)(const pugi::xml_node&))
{
    const auto start = std::min(text.find("<" + name + " "), text.find("<" + name + ">"));
    if (start == std::string_view::npos || !text.contains(name == "system" ? "<cpu" : "<object"))
        return std::nullopt;
    const auto end = text.find("</" + name + ">", start);
    if (end == std::string_view::npos)
        throw Error("The XML is cut short: it has no </{}>.", name);
    pugi::xml_document document;
    if (const auto result = document.load_buffer(text.data() + start, end + name.size() + 3 - start); !result)
        throw Error("The XML is not valid at line {}: {}.",
                    std::ranges::count(text.substr(0, start + result.offset), '\n') + 1, lowered(result.description()));
    struct DepthLimit : pugi::xml_tree_walker {
        bool for_each(pugi::xml_node& /*node*/) override { return depth() < maxXmlDepth; }
    } limit;
    if (!document.traverse(limit))
        throw Error("The XML nests more than {} deep.", maxXmlDepth);
    return read(document.first_child());
}

} // namespace

std::optional<Topology> readTopology(std::string_view text)
{
    if (text.size() > maxTopologyBytes)
        return std::nullopt;
    const auto plain = withoutDecoration(text);
    const Report report(plain);
    std::optional<Topology> topology;
    const auto add = [&](const std::optional<Topology>& found) {
        if (found) {
            requireWellFormed(*found);
            merge(topology ? *topology : topology.emplace(), *found);
        }
    };
    add(readXml(plain, "topology", readHwlocXml));
    add(readXml(plain, "system", readNcclXml));
    for (const auto read :
         {readNvidiaSmi, readAmdTables, readAmdJson, readTopologyQuery, readP2pBandwidthTest, readNvbandwidth})
        add(read(report));
    if (!topology && report.contains("<graphs"))
        throw Error(
            "It is an NCCL graph file, which lists the channels that NCCL chose and not the machine's topology. "
            "Use the file that NCCL_TOPO_DUMP_FILE names.");
    return topology;
}

} // namespace graphtune
