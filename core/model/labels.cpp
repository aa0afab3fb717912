#include "core/model/labels.h"

#include "core/base/text.h"

#include <cxxabi.h>
#include <fmt/ranges.h>

#include <memory>

namespace graphtune {
namespace {

std::string extents(Value value)
{
    while (value.size() > 1 && value.back() == 1)
        value.pop_back();
    return fmt::format("{}", fmt::join(value, "x"));
}

/// The last identifier outside all brackets: the function's own name in a demangled signature.
std::string bareName(std::string_view signature)
{
    std::string outside;
    int depth = 0;
    for (const char c : signature) {
        if (c == '<' || c == '(' || c == '[')
            ++depth;
        else if (c == '>' || c == ')' || c == ']')
            depth = std::max(0, depth - 1);
        else if (depth == 0)
            outside += c;
    }
    const auto words = split(outside, " :");
    return std::string(words.empty() ? signature : words.back());
}

/// The name in a mangled symbol that the demangler gives up on, as it does past a thousand characters.
std::string outerName(std::string_view symbol)
{
    auto rest = symbol.substr(std::min(symbol.find_first_of("123456789"), symbol.size()));
    auto name = symbol;
    while (const auto length = toInteger(rest.substr(0, rest.find_first_not_of("0123456789")))) {
        rest.remove_prefix(std::min(rest.find_first_not_of("0123456789"), rest.size()));
        if (*length == 0 || *length > std::ssize(rest))
            break;
        name = rest.substr(0, *length);
        rest.remove_prefix(*length);
    }
    return std::string(name);
}

std::string deviceText(const Device& device)
{
    return device.name + (device.computeUnits ? ", " + counted(*device.computeUnits, "compute unit") : "");
}

std::string flagNames(const Graph& graph)
{
    if (!graph.flags)
        return "unknown";
    static const std::vector<std::string_view> cuda{"auto-free on launch", "upload", "device launch", "node priority"};
    static const std::vector<std::string_view> openCl{"simultaneous use", "mutable"};
    const auto& known = graph.backend == Backend::OpenCl ? openCl : cuda;
    std::vector<std::string> names;
    for (std::size_t bit = 0; bit < 64; ++bit)
        if ((*graph.flags >> bit & 1) != 0)
            names.push_back(bit < known.size() ? std::string(known[bit]) : fmt::format("bit {}", bit));
    return names.empty() ? "none" : fmt::format("{}", fmt::join(names, ", "));
}

} // namespace

std::string_view kindName(NodeKind kind)
{
    constexpr std::array names{"Unknown",        "Kernel",
                               "Copy",           "Fill",
                               "Host function",  "Child graph",
                               "Empty",          "Event wait",
                               "Event record",   "Semaphore signal",
                               "Semaphore wait", "Allocation",
                               "Free",           "Batch memory operation",
                               "Conditional",    "Barrier"};
    return names.at(static_cast<std::size_t>(kind));
}

std::string_view edgeKindName(EdgeKind kind)
{
    constexpr std::array names{"full", "programmatic", "launch completion"};
    return names.at(static_cast<std::size_t>(kind));
}

std::string demangled(const std::string& symbol)
{
    // Without the prefix test, a kernel called "f" would be read as the type float.
    if (!symbol.starts_with("_Z"))
        return symbol;
    const std::unique_ptr<char, decltype(&std::free)> name(
        abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), &std::free);
    return name ? name.get() : symbol;
}

std::string nodeTitle(const Node& node)
{
    if (node.name.empty())
        return std::string(kindName(node.kind));
    if (node.kind != NodeKind::Kernel)
        return node.name;
    const auto signature = demangled(node.name);
    return signature.starts_with("_Z") ? outerName(signature) : bareName(signature);
}

std::string nodeSubtitle(const Node& node)
{
    const auto& kernel = node.kernel;
    if (kernel.grid.empty())
        return node.detail;
    if (const auto group = node.attributes.find(Attribute::WorkGroupSize); group != node.attributes.end())
        return fmt::format("{} in {}", extents(kernel.grid), formatValue(group->first, group->second));
    return fmt::format("{} {} of {}", extents(kernel.grid), extents(kernel.grid) == "1" ? "block" : "blocks",
                       extents(kernel.block));
}

std::vector<Field> nodeFacts(const Graph& graph, NodeId id)
{
    const auto& node = graph.nodes.at(id);
    const auto& kernel = node.kernel;
    const bool cuda = graph.backend != Backend::OpenCl;
    std::vector<Field> facts;
    const auto add = [&](const char* name, std::string text) {
        if (!text.empty())
            facts.push_back({name, std::move(text)});
    };
    const auto bytes = [](const std::optional<std::int64_t>& count) { return count ? formatBytes(*count) : ""; };

    add("Kind", std::string(kindName(node.kind)));
    add("Name", demangled(node.name));
    add("Detail", node.detail);
    add("Between GPUs", node.peerCopy ? node.peerCopy->from + " → " + node.peerCopy->to : "");
    add(cuda ? "Grid" : "Global size", extents(kernel.grid));
    add("Block", extents(kernel.block));
    add("Registers", kernel.registers ? std::to_string(*kernel.registers) : "");
    add(cuda ? "Static shared" : "Local memory", bytes(kernel.staticSharedBytes));
    add("Dynamic shared", bytes(kernel.dynamicSharedBytes));
    add(cuda ? "Required cluster" : "Required group", extents(kernel.requiredGroup));
    add("Device-updatable", kernel.deviceUpdatable ? "yes" : "");
    if (node.parent)
        add("Inside", fmt::format("node {}, body {}", *node.parent, node.body));
    for (const auto& edge : graph.edges)
        if (edge.to == id && edge.kind != EdgeKind::Full)
            add("Dependency", fmt::format("{}, on node {}", edgeKindName(edge.kind), edge.from));
    facts.insert(facts.end(), node.fields.begin(), node.fields.end());
    return facts;
}

std::vector<Field> graphFacts(const Graph& graph)
{
    std::vector<Field> facts{
        {"Backend", std::string(backendName(graph.backend))},
        {"Size", fmt::format("{}, {}, {}", counted(graph.nodes.size(), "node"), counted(graph.edges.size(), "edge"),
                             counted(kernelCount(graph), "kernel"))},
        {"Flags", flagNames(graph)},
        {"Device", graph.device ? deviceText(*graph.device) : "unknown"},
        {"Driver", graph.device ? graph.device->driver : "unknown"},
    };
    if (graph.observedOrder)
        facts.push_back({"Edges", std::string(observedOrderNote)});
    return facts;
}

} // namespace graphtune
