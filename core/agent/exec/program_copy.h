#pragma once

#include "core/agent/exec/skeleton.h"

#include <set>

namespace graphtune {

/// What the program's exec holds now, as a clone without a recipe's edits. No driver call reads an exec back.
class ProgramCopy {
public:
    ProgramCopy(std::shared_ptr<const Residence> residence, std::uint64_t structure)
        : m_residence(std::move(residence)), m_structure(structure)
    {
    }

    /// The exec now holds this graph. Without `clone` only its nodes are noted. Throws Error.
    void take(GraphHandle source, Skeleton listed, bool clone);
    /// The exec has changed in a way that was not followed. The clone goes at once: it retains user objects that the
    /// exec has let go of, and the program may wait for their release.
    void fallBehind() { m_clone.reset(); }
    /// The same, and the program's nodes may be others too.
    void loseTrack();
    /// The same, for good.
    void release();

    /// Null if there is none.
    const GraphClone* current() const { return m_clone ? &*m_clone : nullptr; }

    /// Of a node that the program names.
    std::optional<NodeId> idOf(NodeHandle node);
    bool namesNodes() const { return m_namesNodes; }

    /// An update leaves these as they are, and a new exec does not have them.
    std::set<NodeId> disabled;

private:
    std::shared_ptr<const Residence> m_residence;
    std::uint64_t m_structure;
    std::optional<GraphClone> m_clone;
    bool m_namesNodes = false;
    std::vector<NodeHandle> m_programNodes;
    std::unordered_map<NodeHandle, NodeId> m_ids; ///< Made from m_programNodes when first needed.
};

} // namespace graphtune
