#include "core/agent/exec/graph_editor.h"

#include "core/agent/exec/branch_order.h"
#include "core/model/rules/coupling.h"
#include "core/model/rules/variant_rules.h"

#include <algorithm>
#include <cstring>

namespace graphtune {

GraphEditor::GraphEditor(std::shared_ptr<const Residence> residence, Edits edits, std::uint64_t programFlags,
                         std::int64_t streamPriority)
    : m_residence(std::move(residence)), m_runtime(m_residence->runtime), m_edits(std::move(edits)),
      m_programFlags(programFlags), m_streamPriority(streamPriority)
{
}

GraphEditor GraphEditor::extended(Edits edits, std::int64_t streamPriority) const
{
    edits.insert(m_edits.begin(), m_edits.end());
    const bool hasPriorities = kindsOf(m_edits).contains(Attribute::Priority);
    return {m_residence, std::move(edits), m_programFlags, hasPriorities ? m_streamPriority : streamPriority};
}

std::uint64_t GraphEditor::flags() const
{
    return withNeededFlags(m_programFlags, m_edits);
}

void GraphEditor::writeAttribute(NodeHandle node, EditKey key, Value value, std::uintptr_t windowBase,
                                 Restorer* restorer)
{
    const auto& info = describe(key.kind);
    const bool isFixed =
        info.updateRule == UpdateRule::Refused ||
        (info.updateRule == UpdateRule::RefusedWithNodePriority && (m_programFlags & cuda_flag::nodePriority) != 0);
    const auto attribute = std::get<Attribute>(key.kind);
    auto before = m_runtime.toRaw(attribute, {}, 0);
    if (restorer) {
        m_runtime.check(m_runtime.getAttribute(node, before.id, before.value.data()), "read an attribute");
        // An unset carveout reads as 0, and set to that it would leave the fewest blocks resident.
        if (key.kind == Attribute::Carveout && before.value == RawAttribute().value)
            before = m_runtime.toRaw(attribute, {largestCarveout}, 0);
        restorer->add(
            [&runtime = m_runtime, node, before] { runtime.setAttribute(node, before.id, before.value.data()); });
    }
    // The edit must not hide a change of the program's own that its update would have been refused for.
    if (restorer && isFixed) {
        int own = 0;
        std::memcpy(&own, before.value.data(), sizeof own);
        const int change = own - m_firstValues.try_emplace(key, own).first->second;
        value.at(0) = info.form == ValueForm::Choice ? value[0] ^ (change != 0 ? 1 : 0) : value[0] + change;
    }
    const auto raw = m_runtime.toRaw(attribute, value, windowBase);
    if (const auto status = m_runtime.setAttribute(node, raw.id, raw.value.data()); status != exec_api::success)
        m_runtime.check(status, fmt::format("set {} to {}", info.key, formatValue(key.kind, value)));
}

void GraphEditor::write(Skeleton& skeleton, Restorer* restorer)
{
    write(skeleton, restorer, [](EditKey, const auto& step) { step(); });
}

std::string GraphEditor::rewrite(Skeleton skeleton, Restorer& restorer)
{
    std::string leftOut;
    write(skeleton, &restorer, [&](EditKey key, const auto& step) {
        try {
            if (const auto rule = describe(key.kind).updateRule;
                rule != UpdateRule::Refused && rule != UpdateRule::RefusedWithNodePriority)
                requireSameKernel(skeleton, key);
            step();
        } catch (const Error& error) {
            leftOut = leftOut.empty() ? error.what() : leftOut;
        }
    });
    return leftOut;
}

void GraphEditor::write(Skeleton& skeleton, Restorer* restorer,
                        const std::function<void(EditKey, const std::function<void()>&)>& attempt)
{
    const auto& nodes = skeleton.nodes;
    // The flag would wake the priorities that were captured with the graph and have done nothing so far.
    if ((flags() & ~m_programFlags & cuda_flag::nodePriority) != 0)
        for (NodeId id = 0; id < nodes.size(); ++id)
            if (nodes[id].kind == NodeKind::Kernel)
                writeAttribute(nodes[id].handle, {id, Attribute::Priority}, {m_streamPriority}, 0, restorer);
    std::map<std::uintptr_t, std::int64_t> windows;
    for (const auto& edit : m_edits) {
        const auto key = edit.first;
        // An update with such a graph fails whatever we do.
        if (key.node >= nodes.size() || nodes[key.node].kind != NodeKind::Kernel)
            continue;
        auto* node = nodes[key.node].handle;
        if (!m_firstLaunches.contains(key.node))
            m_firstLaunches[key.node] = m_runtime.launchOf(node);
        if (!std::holds_alternative<Attribute>(key.kind))
            continue;
        attempt(key, [&] {
            std::uintptr_t base = 0;
            if (key.kind == Attribute::AccessWindow && !edit.second.empty()) {
                const auto window = AccessWindow::from(edit.second);
                base = m_runtime.windowBase(key.node, node, window);
                auto& bytes = windows[base + window.offset];
                bytes = std::max(bytes, window.bytes);
            }
            writeAttribute(node, key, edit.second, base, restorer);
        });
    }
    if (kindsOf(m_edits).contains(BranchOrder()))
        orderBranches(m_runtime, skeleton, m_edits, restorer);
    std::size_t windowBytes = 0;
    for (const auto& [start, bytes] : windows)
        windowBytes += bytes;
    if (windowBytes > 0 && !m_cacheSetAside)
        m_cacheSetAside = m_runtime.reserveCache(m_residence, windowBytes);
}

std::ranges::subrange<Edits::const_iterator> GraphEditor::editsOf(std::optional<NodeId> only) const
{
    return {m_edits.lower_bound({only.value_or(0), {}}), only ? m_edits.lower_bound({*only + 1, {}}) : m_edits.end()};
}

bool GraphEditor::outgrowsCarveout(EditKey key, const KernelLaunch& now) const
{
    const auto& first = m_firstLaunches.at(key.node);
    return key.kind == Attribute::Carveout && m_edits.at(key) != Value{largestCarveout} &&
           (now.function != first.function || now.block != first.block || now.sharedBytes > first.sharedBytes);
}

bool GraphEditor::hasOutgrownCarveout(const Skeleton& skeleton, std::optional<NodeId> only) const
{
    return std::ranges::any_of(editsOf(only) | std::views::keys, [&](EditKey key) {
        return key.kind == Attribute::Carveout && key.node < skeleton.nodes.size() &&
               skeleton.nodes[key.node].kind == NodeKind::Kernel &&
               outgrowsCarveout(key, m_runtime.launchOf(skeleton.nodes[key.node].handle));
    });
}

void GraphEditor::requireSameKernel(const Skeleton& skeleton, EditKey key) const
{
    const auto now = m_runtime.launchOf(skeleton.nodes.at(key.node).handle);
    const auto& first = m_firstLaunches.at(key.node);
    if (now.function != first.function || (describe(key.kind).hazard == Hazard::Always && now.grid != first.grid))
        throw Error("The program has put another kernel or grid into an edited node.");
    if (outgrowsCarveout(key, now))
        throw Error("The program has given a kernel other blocks or more shared memory, so its carveout may leave "
                    "fewer of them resident.");
}

void GraphEditor::requireSameKernels(const Skeleton& skeleton, std::optional<NodeId> only) const
{
    for (const auto& edit : editsOf(only))
        requireSameKernel(skeleton, edit.first);
}

} // namespace graphtune
