#include "core/search/knobs.h"

#include "core/model/adjacency.h"
#include "core/model/rules/coupling.h"
#include "core/model/rules/edit_rules.h"
#include "core/structure/critical_path.h"
#include "core/structure/names.h"

#include <algorithm>
#include <numeric>

namespace graphtune {
namespace {

/// Each gets knobs of its own. The others are covered only by those for all kernels.
constexpr std::size_t mostKernels = 8;

std::int64_t itemsIn(const Value& extents)
{
    return std::accumulate(extents.begin(), extents.end(), std::int64_t{1}, std::multiplies());
}

class KnobMaker {
public:
    KnobMaker(const Graph& graph, std::span<const double> nanoseconds) : m_graph(graph), m_nanoseconds(nanoseconds)
    {
        for (NodeId id = 0; id < graph.nodes.size(); ++id)
            if (graph.nodes[id].kind == NodeKind::Kernel)
                m_kernels.push_back(id);
    }

    void addWorkGroups()
    {
        for (const auto& nodes : repeatsAmong(m_kernels, true)) {
            auto values = powerOfTwoGroups(m_graph, std::span(nodes).first(1));
            auto guesses = guessGroups(values);
            values.insert(values.begin(), guesses.begin(), guesses.end());
            add(titleOf(nodes), Attribute::WorkGroupSize, nodes, values, guesses.size());
        }
    }

    void addBranches()
    {
        const auto paths = analysePaths(m_graph, m_nanoseconds);
        if (paths.parallelism() <= 1.001)
            return;
        const Value urgent{m_graph.device ? m_graph.device->greatestPriority : 0};
        const Adjacency links(m_graph.nodes.size(), m_graph.edges);
        std::set<NodeId> heads;
        for (const auto& edge : m_graph.edges)
            if (links.after[edge.from].size() > 1)
                heads.insert(edge.to);
        std::array<std::vector<NodeId>, 2> bySlack;
        std::array<std::vector<NodeId>, 2> headsBySlack;
        std::vector<NodeId> allHeads;
        for (const NodeId id : m_kernels) {
            const std::size_t side = paths.slack[id] <= paths.span * 1e-4 ? 0 : 1;
            bySlack.at(side).push_back(id);
            if (heads.contains(id)) {
                headsBySlack.at(side).push_back(id);
                allHeads.push_back(id);
            }
        }
        if (!bySlack[1].empty()) {
            add("the critical path", Attribute::Priority, bySlack[0], {urgent});
            add("the critical branches", BranchOrder(), headsBySlack[0], {{-1}, {1}});
            add("the kernels with slack", Attribute::Priority, bySlack[1], {urgent});
        }
        for (const auto& nodes : heaviest(repeatsAmong(allHeads, false))) {
            const auto whole = branchesFrom(nodes, links);
            add(whole == nodes ? titleOf(nodes) : "the branch from " + titleOf(nodes), Attribute::Priority, whole,
                {urgent});
            add(titleOf(nodes), BranchOrder(), nodes, {{-1}});
        }
    }

    void addKernelSettings(bool withWindows)
    {
        const auto kernels = heaviest(repeatsAmong(m_kernels, false));
        if (kernels.size() > 1)
            add("every kernel", Attribute::Carveout, m_kernels, {{0}, {100}});
        for (const auto& nodes : kernels) {
            const auto& node = m_graph.nodes[nodes[0]];
            const bool usesShared =
                node.kernel.staticSharedBytes.value_or(0) + node.kernel.dynamicSharedBytes.value_or(0) > 0;
            add(titleOf(nodes), Attribute::Carveout, nodes,
                usesShared ? std::vector<Value>{{100}, {50}, {25}} : std::vector<Value>{{0}, {100}});
            if (!effectiveValue(m_graph, {}, {nodes[0], Attribute::ClusterDimension}).value_or(Value()).empty())
                add(titleOf(nodes), Attribute::ClusterPolicy, nodes, {{1}, {2}});
            // A parameter that is not a buffer, or a smaller one, is refused before it costs a launch.
            std::vector<Value> windows;
            for (const std::int64_t bytes : {4 << 20, 256 << 10})
                for (std::int64_t parameter = 0; withWindows && parameter < 3; ++parameter)
                    windows.push_back(AccessWindow{.parameter = parameter, .bytes = bytes}.value());
            add(titleOf(nodes), Attribute::AccessWindow, nodes, windows);
        }
    }

    std::vector<Knob> knobs;

private:
    std::string titleOf(const std::vector<NodeId>& nodes) const
    {
        const auto title = shortName(m_graph.nodes[nodes[0]]);
        return nodes.size() == 1 ? title : fmt::format("{} × {}", title, nodes.size());
    }

    /// The kernels from these up to where other work joins them. An urgent head gains little if the rest then waits.
    std::vector<NodeId> branchesFrom(std::vector<NodeId> nodes, const Adjacency& links) const
    {
        for (std::size_t at = 0; at < nodes.size(); ++at)
            if (const auto next = links.after[nodes[at]]; next.size() == 1 && links.before[next[0]].size() == 1)
                nodes.push_back(next[0]);
        std::erase_if(nodes, [&](NodeId id) { return m_graph.nodes[id].kind != NodeKind::Kernel; });
        return nodes;
    }

    /// Without times, the number of threads stands in.
    double weightOf(const std::vector<NodeId>& nodes) const
    {
        double sum = 0;
        for (const NodeId id : nodes) {
            const auto& kernel = m_graph.nodes[id].kernel;
            sum += m_nanoseconds.empty()
                       ? static_cast<double>(itemsIn(kernel.grid)) * static_cast<double>(itemsIn(kernel.block))
                       : m_nanoseconds[id];
        }
        return sum;
    }

    /// Heaviest first.
    std::vector<std::vector<NodeId>> repeatsAmong(const std::vector<NodeId>& nodes, bool sameSizes) const
    {
        std::map<std::tuple<std::string_view, Value, GroupSizeHazard::Cause>, std::vector<NodeId>> byKernel;
        for (const NodeId id : nodes) {
            const auto& node = m_graph.nodes[id];
            byKernel[{node.name, sameSizes ? node.kernel.grid : Value(), node.kernel.groupSizeHazard.cause}].push_back(
                id);
        }
        std::vector<std::vector<NodeId>> repeats;
        repeats.reserve(byKernel.size());
        for (auto& [kernel, ids] : byKernel)
            repeats.push_back(std::move(ids));
        std::ranges::stable_sort(repeats, std::greater(), [&](const auto& ids) { return weightOf(ids); });
        return repeats;
    }

    static std::vector<std::vector<NodeId>> heaviest(std::vector<std::vector<NodeId>> repeats)
    {
        repeats.resize(std::min(repeats.size(), mostKernels));
        return repeats;
    }

    /// Groups that are long in x read memory in order, and devices differ most in how many items they like.
    static std::vector<Value> guessGroups(const std::vector<Value>& sizes)
    {
        std::vector<Value> guesses;
        const auto bestBy = [&](std::int64_t most, auto merit) {
            const Value* best = nullptr;
            for (const auto& size : sizes)
                if (itemsIn(size) <= most && (!best || merit(size) > merit(*best)))
                    best = &size;
            if (best)
                guesses.push_back(*best);
        };
        for (const std::int64_t most : {256, 4096, 64})
            bestBy(most, [](const Value& size) { return std::pair(itemsIn(size), size); });
        bestBy(256, [](const Value& size) { return std::pair(itemsIn(size), -std::abs(size[0] - 32)); });
        guesses.emplace_back();
        return guesses;
    }

    void add(std::string subject, EditKind kind, const std::vector<NodeId>& nodes, const std::vector<Value>& values,
             std::optional<std::size_t> guesses = {})
    {
        if (!unavailableReason(m_graph, kind).empty() || !ignoredReason(m_graph.backend, kind).empty())
            return;
        Knob knob{std::move(subject), kind, nodes, {}, 0};
        const bool perNode = describe(kind).hazard == Hazard::OnCoupledKernel;
        std::erase_if(knob.nodes, [&](NodeId id) { return perNode && isCoupledKernel(m_graph, {}, id); });
        for (std::size_t at = 0; at < values.size() && !knob.nodes.empty(); ++at) {
            Edits edits;
            for (const NodeId id : knob.nodes)
                setEdit(m_graph, edits, {id, kind}, values[at]);
            const auto isInvalid = [&](const auto& edit) {
                return !invalidReason(m_graph, edit.first, edit.second).empty();
            };
            if (edits.empty() || std::ranges::count(knob.values, values[at]) > 0 ||
                std::ranges::any_of(edits, isInvalid) || !risksOf(m_graph, edits).empty())
                continue;
            knob.values.push_back(values[at]);
            knob.guesses += at < guesses.value_or(values.size()) ? 1 : 0;
        }
        if (!knob.values.empty())
            knobs.push_back(std::move(knob));
    }

    const Graph& m_graph;
    std::span<const double> m_nanoseconds;
    std::vector<NodeId> m_kernels;
};

} // namespace

std::vector<Value> powerOfTwoGroups(const Graph& graph, std::span<const NodeId> kernels)
{
    constexpr std::int64_t largest = 1 << 16;
    std::vector<Value> sizes{{}};
    for (const auto extent : graph.nodes.at(kernels.front()).kernel.grid) {
        std::vector<Value> longer;
        for (const auto& size : sizes)
            for (std::int64_t side = 1; extent % side == 0 && side * itemsIn(size) <= largest; side *= 2)
                longer.emplace_back(size).push_back(side);
        sizes = std::move(longer);
    }
    std::erase_if(sizes, [&](const Value& size) {
        return size.empty() || std::ranges::any_of(kernels, [&](NodeId id) {
                   return !invalidReason(graph, {id, Attribute::WorkGroupSize}, size).empty();
               });
    });
    return sizes;
}

std::vector<Knob> knobsOf(const Graph& graph, std::span<const double> nanoseconds, bool withWindows)
{
    KnobMaker maker(graph, nanoseconds);
    if (!traitsOf(graph.backend).schedulesBranches) {
        maker.addWorkGroups();
    } else {
        maker.addBranches();
        maker.addKernelSettings(withWindows);
    }
    return std::move(maker.knobs);
}

Edits editsOf(const Graph& graph, std::span<const Knob> knobs, const Choices& choices)
{
    Edits edits;
    for (const auto [position, value] : choices)
        for (const auto& knob = knobs[position]; const NodeId id : knob.nodes)
            setEdit(graph, edits, {id, knob.kind}, knob.values[value]);
    return edits;
}

std::string describeChoice(std::span<const Knob> knobs, Choice choice)
{
    const auto& knob = knobs[choice.knob];
    return fmt::format("{} {} on {}", describe(knob.kind).key, formatValue(knob.kind, knob.values[choice.value]),
                       knob.subject);
}

} // namespace graphtune
