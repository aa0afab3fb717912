#pragma once

#include "core/agent/exec/restorer.h"
#include "core/agent/exec/skeleton.h"
#include "core/model/edits.h"

namespace graphtune {

/// Writes one set of edits into the graph that an exec is made from, and into each that it is updated from.
class GraphEditor {
public:
    GraphEditor(std::shared_ptr<const Residence> residence, Edits edits, std::uint64_t programFlags,
                std::int64_t streamPriority);

    /// For a variant of the exec that this has written: its edits, with these on top.
    GraphEditor extended(Edits edits, std::int64_t streamPriority) const;

    const Edits& edits() const { return m_edits; }
    std::uint64_t programFlags() const { return m_programFlags; }
    /// What the exec has to be instantiated with.
    std::uint64_t flags() const;
    bool holdsCache() const { return m_cacheSetAside != nullptr; }

    /// Throws Error. `restorer` is null for a clone of ours.
    void write(Skeleton& skeleton, Restorer* restorer);

    /// For the program's update of an exec that was made with the edits. One that no longer fits its node is left out,
    /// unless the update would then be refused. Returns why the first was.
    std::string rewrite(Skeleton skeleton, Restorer& restorer);

    /// Throws Error unless the edited nodes, or this one, still launch what they did at the first write.
    void requireSameKernels(const Skeleton& skeleton, std::optional<NodeId> only = {}) const;
    /// Whether a carveout is on a node whose blocks now need other resources than those that it was judged by.
    bool hasOutgrownCarveout(const Skeleton& skeleton, std::optional<NodeId> only = {}) const;

private:
    /// `attempt` runs each step that can fail by itself.
    void write(Skeleton& skeleton, Restorer* restorer,
               const std::function<void(EditKey, const std::function<void()>&)>& attempt);
    /// Of one node, or of all.
    std::ranges::subrange<Edits::const_iterator> editsOf(std::optional<NodeId> only) const;
    bool outgrowsCarveout(EditKey key, const KernelLaunch& now) const;
    void requireSameKernel(const Skeleton& skeleton, EditKey key) const;
    void writeAttribute(NodeHandle node, EditKey key, Value value, std::uintptr_t windowBase, Restorer* restorer);

    std::shared_ptr<const Residence> m_residence;
    const Runtime& m_runtime;
    Edits m_edits;
    std::uint64_t m_programFlags;
    std::int64_t m_streamPriority;
    std::shared_ptr<void> m_cacheSetAside;
    std::map<NodeId, KernelLaunch> m_firstLaunches;
    std::map<EditKey, int> m_firstValues; ///< The program's own, where an update refuses a change.
};

} // namespace graphtune
