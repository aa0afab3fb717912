#include "core/explain/update/node_rules.h"

#include "core/base/text.h"
#include "core/model/labels.h"
#include "core/model/node_values.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace graphtune::explain {
namespace {

/// Whether the source tells the kind of memory at each end.
bool hasMemoryTypes(const CopyFacts& copy)
{
    return copy.from != MemoryType::Unknown && copy.from != MemoryType::Unified && copy.to != MemoryType::Unified;
}

/// The part of a copy's extent that an update cannot change, which is none of it for one row.
Value fixedExtentOf(const CopyFacts& copy)
{
    return significant(copy.extent).size() == 1 ? Value() : copy.extent;
}

std::string valueText(const Node& node, Attribute attribute)
{
    const auto found = node.attributes.find(attribute);
    return found == node.attributes.end() ? "unknown" : formatValue(attribute, found->second);
}

} // namespace

NodeRules::NodeRules(Backend backend, const Graph& old, const Graph& fresh, bool assumeNodePriority)
    : m_old(old), m_new(fresh)
{
    m_prediction.backend = backend;
    if (old.flags || assumeNodePriority)
        m_nodePriority = (old.flags.value_or(cuda_flag::nodePriority) & cuda_flag::nodePriority) != 0;
}

bool NodeRules::isEarlyHip() const
{
    constexpr std::int64_t firstThorough = 602;
    return m_old.device && m_old.device->hipVersion.value_or(firstThorough) < firstThorough;
}

void NodeRules::refuse(int code, std::optional<NodeId> old, std::optional<NodeId> fresh,
                       const std::function<std::string()>& explain, std::string_view rule, std::string_view remedy)
{
    auto& refusals = m_prediction.refusals;
    if (std::ranges::none_of(refusals, [&](const Refusal& each) { return each.result.code == code; }))
        refusals.push_back({{code, fresh}, old, explain(), std::string(rule), std::string(remedy)});
}

void NodeRules::warn(NodeId fresh, Caveat::Subject subject, std::string text, bool notApplied)
{
    auto& caveats = m_prediction.caveats;
    const auto known = std::ranges::find(caveats, subject, &Caveat::subject);
    (known != caveats.end() ? *known
                            : caveats.emplace_back(subject, std::move(text), std::vector<NodeId>(), notApplied))
        .nodes.push_back(fresh);
}

void NodeRules::lack(std::string_view fact)
{
    if (std::ranges::count(m_prediction.unknowns, fact) == 0)
        m_prediction.unknowns.emplace_back(fact);
}

bool NodeRules::checkKinds(NodeId old, NodeId fresh)
{
    const auto& before = m_old.nodes[old];
    const auto& after = m_new.nodes[fresh];
    if (before.kind == after.kind && (before.kind != NodeKind::Unknown || before.name == after.name))
        return true;
    const auto kindOf = [](const Node& node) {
        return node.kind == NodeKind::Unknown ? node.name : lowered(kindName(node.kind));
    };
    refuse(
        cuda_update::nodeTypeChanged, old, fresh,
        [&] {
            return fmt::format("The driver pairs {} with the exec's {}: the kind was {} and is now {}.",
                               mention(m_new, fresh), mention(m_old, old), kindOf(before), kindOf(after));
        },
        "Paired nodes must be of one kind.",
        "Have that step use the same kind of node each time, or instantiate again. Libraries can choose between a "
        "kernel, a copy and a fill by size, alignment or version.");
    return false;
}

void NodeRules::checkUpdatable()
{
    for (const auto* graph : {&m_new, &m_old}) {
        const auto found =
            std::ranges::find_if(graph->nodes, [](const Node& node) { return node.kernel.deviceUpdatable; });
        if (found == graph->nodes.end())
            continue;
        const auto node = static_cast<NodeId>(found - graph->nodes.begin());
        const bool isNew = graph == &m_new;
        refuse(
            cuda_update::error, isNew ? Holder() : node, {},
            [&] {
                return fmt::format("The {}'s {} is device-updatable.", isNew ? "graph" : "exec", mention(*graph, node));
            },
            "Neither side of an update may hold a device-updatable node. The call returns CUDA_ERROR_NOT_SUPPORTED, "
            "and gives neither a result nor a node.",
            "Update the node from the device, or instantiate again.");
    }
}

void NodeRules::refuseAttribute(NodeId old, NodeId fresh, Attribute attribute, std::string_view rule,
                                std::string_view remedy)
{
    refuse(
        cuda_update::attributesChanged, old, fresh,
        [&] {
            return fmt::format("The {} attribute of {} was {} and is now {}.", describe(attribute).key,
                               mention(m_new, fresh), valueText(m_old.nodes[old], attribute),
                               valueText(m_new.nodes[fresh], attribute));
        },
        rule, remedy);
}

void NodeRules::checkChangedAttribute(NodeId old, NodeId fresh, Attribute attribute)
{
    const auto& info = describe(attribute);
    const auto name = lowered(info.label);
    const Caveat::Subject subject{Caveat::Kind::ChangedAttribute, attribute};
    if (traitsOf(m_prediction.backend).ignoresAttributes) {
        warn(fresh, subject,
             fmt::format("Accepted but not applied: HIP's update drops a change of {}, and no launch reads it.", name),
             true);
        return;
    }
    switch (info.updateRule) {
    case UpdateRule::Refused:
        refuseAttribute(old, fresh, attribute, "A cooperative node cannot become an ordinary one, nor the reverse.",
                        "Keep one exec for each setting.");
        break;
    case UpdateRule::RefusedWithNodePriority:
        if (m_nodePriority == true) {
            refuseAttribute(old, fresh, attribute, "Priorities cannot change in an exec that has USE_NODE_PRIORITY.",
                            "Capture from streams of the same priorities each time, or instantiate again.");
            break;
        }
        if (!m_nodePriority)
            lack("The file has no instantiation flags. With USE_NODE_PRIORITY, which recent PyTorch passes, the update "
                 "would be refused.");
        warn(fresh, subject,
             "Accepted but not applied: priorities do nothing in an exec without USE_NODE_PRIORITY. Instantiate again "
             "with that flag.",
             true);
        break;
    case UpdateRule::AcceptedNotApplied:
        warn(fresh, subject,
             fmt::format("Accepted but not applied: instantiate again. Drivers have accepted a change of {} without "
                         "applying it.",
                         name),
             true);
        break;
    case UpdateRule::Undocumented:
        warn(fresh, subject,
             fmt::format("Whether an update carries the {} is not documented. On a running program, a "
                         "calibration finds out.",
                         name));
        break;
    case UpdateRule::MutableDispatch:
        break;
    }
}

void NodeRules::checkKernel(NodeId old, NodeId fresh)
{
    const auto& before = m_old.nodes[old];
    const auto& after = m_new.nodes[fresh];
    for (const auto& [attribute, value] : before.attributes)
        if (const auto now = after.attributes.find(attribute); now != after.attributes.end() && now->second != value)
            checkChangedAttribute(old, fresh, attribute);
    if (m_prediction.backend != Backend::Cuda)
        return;
    const auto bothGive = [&](Attribute attribute) {
        return before.attributes.contains(attribute) && after.attributes.contains(attribute);
    };
    if (!bothGive(Attribute::Cooperative))
        lack(
            "Kernel attributes: a change of cooperative is refused, and so is one of priority under USE_NODE_PRIORITY. "
            "A verbose dump has both.");
    const bool otherFunction = before.name != after.name && demangled(before.name) != demangled(after.name);
    if (otherFunction)
        lack(
            "What the changed functions do: one that begins to launch kernels or graphs from the device, or belongs to "
            "another context, is refused.");
    if (!bothGive(Attribute::ClusterDimension) && (otherFunction || before.kernel.grid != after.kernel.grid))
        lack("Cluster sizes, which dumps leave out: a change of one is accepted but not applied.");
    if (before.kernel.requiredGroup != after.kernel.requiredGroup && bothGive(Attribute::ClusterDimension) &&
        before.attributes.at(Attribute::ClusterDimension) == after.attributes.at(Attribute::ClusterDimension))
        checkChangedAttribute(old, fresh, Attribute::ClusterDimension);
}

void NodeRules::checkCopy(NodeId old, NodeId fresh)
{
    const auto& before = m_old.nodes[old].as<CopyFacts>();
    const auto& after = m_new.nodes[fresh].as<CopyFacts>();
    const auto refuseCopy = [&](const std::string& change, std::string_view rule) {
        refuse(
            cuda_update::parametersChanged, old, fresh,
            [&] { return fmt::format("The copy at node {} {}.", fresh, change); }, rule,
            "Keep each operand in the same kind of memory and on the same GPU, or instantiate again.");
    };
    if (!hasMemoryTypes(before) || !hasMemoryTypes(after))
        lack("The memory types of some copies, which must not change.");
    else if ((before.from != after.from || before.to != after.to) && !isEarlyHip())
        refuseCopy(fmt::format("was {} and is now {}", directionText(before), directionText(after)),
                   "The memory types of a copy cannot change.");
    if (m_prediction.backend != Backend::Cuda)
        return;
    const auto rows = [](const CopyFacts& copy) {
        return fixedExtentOf(copy).empty() ? "one row" : fmt::format("the extent {}", fmt::join(copy.extent, "x"));
    };
    const bool hasExtents = !before.extent.empty() && !after.extent.empty();
    if (hasExtents && fixedExtentOf(before) != fixedExtentOf(after))
        refuse(
            cuda_update::parametersChanged, old, fresh,
            [&] { return fmt::format("The copy at node {} had {} and now has {}.", fresh, rows(before), rows(after)); },
            "A 2D or 3D copy keeps its extent.",
            "Always copy the largest extent, use a kernel for it, or instantiate again.");
    else if (!hasExtents && !haveSameSummary(m_old.nodes[old], m_new.nodes[fresh]))
        lack("Whether a resized copy has one row or several: with several it is refused. A verbose dump says.");
    const auto ends = [](const CopyFacts& copy) {
        return copy.gpus.empty() ? "within one GPU" : fmt::format("from GPU {}", fmt::join(copy.gpus, " to "));
    };
    if (!m_old.flags || !m_new.flags)
        lack("The device and context of the memory that is copied, which must not change.");
    else if (before.gpus != after.gpus)
        refuseCopy(fmt::format("went {} and now goes {}", ends(before), ends(after)),
                   "The devices of a copy's operands cannot change.");
}

void NodeRules::checkFill(NodeId old, NodeId fresh)
{
    const auto& before = m_old.nodes[old].as<FillFacts>();
    const auto& after = m_new.nodes[fresh].as<FillFacts>();
    if (!before.height || !after.height) {
        if (!haveSameSummary(m_old.nodes[old], m_new.nodes[fresh]))
            lack("Whether a resized fill has one row or several: with several it is refused. A verbose dump says.");
    } else if (*before.height > 1 || *after.height > 1) {
        for (const auto& part : {std::pair("width", &FillFacts::width),
                                 {"height", &FillFacts::height},
                                 {"elementSize", &FillFacts::elementSize},
                                 {"pitch", &FillFacts::pitch}})
            if (before.*part.second != after.*part.second)
                refuse(
                    cuda_update::parametersChanged, old, fresh,
                    [&] {
                        return fmt::format("The {} of the fill at node {} was {} and is now {}.", part.first, fresh,
                                           (before.*part.second).value_or(0), (after.*part.second).value_or(0));
                    },
                    "A 2D fill can change only its address and value.",
                    "Always fill the largest extent, use a kernel for it, or instantiate again.");
    } else if (before.width != after.width || before.elementSize != after.elementSize) {
        warn(fresh, {Caveat::Kind::ResizedFill, {}},
             "A 1D fill may be resized, but the update fails if the new size does not fit the resources that the "
             "node was given.");
    }
}

void NodeRules::checkParameters(NodeId old, NodeId fresh)
{
    const auto& before = m_old.nodes[old];
    const auto& after = m_new.nodes[fresh];
    const bool cuda = m_prediction.backend == Backend::Cuda;
    const KindFacts unseen = ConditionalFacts{ConditionalType::Unseen};
    if (before.kind != NodeKind::Host && before.kind != NodeKind::Empty && m_old.flags && m_new.flags && m_old.device &&
        m_new.device && m_old.device->address != m_new.device->address && !isEarlyHip() &&
        (!cuda || before.kind == NodeKind::Kernel))
        refuse(
            cuda_update::unsupportedFunctionChange, old, fresh,
            [&] {
                return fmt::format("The exec is on GPU {} and the graph on {}.", m_old.device->address,
                                   m_new.device->address);
            },
            "A node cannot move to another device or context.", "Keep one exec for each GPU.");
    if (before.kind == NodeKind::Kernel)
        checkKernel(old, fresh);
    else if (before.kind == NodeKind::Memcpy)
        checkCopy(old, fresh);
    else if (before.kind == NodeKind::Memset && cuda)
        checkFill(old, fresh);
    else if (before.kind == NodeKind::SemaphoreSignal || before.kind == NodeKind::SemaphoreWait)
        lack("The number of semaphores of each semaphore node, which must not change.");
    else if (before.kind == NodeKind::Conditional && (before.facts == unseen || after.facts == unseen))
        lack("The bodies of a conditional node, which follow the same rules.");
    else if (before.kind == NodeKind::Conditional && !haveSameSummary(before, after))
        refuse(
            cuda_update::notSupported, old, fresh,
            [&] {
                return fmt::format("The conditional at node {} was {} and is now {}.", fresh, nodeDetail(before),
                                   nodeDetail(after));
            },
            "A conditional node keeps its parameters.", instantiateAgain);
}

} // namespace graphtune::explain
