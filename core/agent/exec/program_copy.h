#pragma once

#include "core/agent/exec/skeleton.h"

#include <set>

namespace graphtune {

/// What the program's exec holds now, as a clone. No driver call reads an exec back.
class ProgramCopy {
public:
    ProgramCopy(std::shared_ptr<const Residence> residence, std::uint64_t structure)
        : m_residence(std::move(residence)), m_structure(structure)
    {
    }
    ProgramCopy(const ProgramCopy&) = delete;
    ProgramCopy& operator=(const ProgramCopy&) = delete;
    ~ProgramCopy() { dropClone(); }

    /// Whether copies have so far cost little enough of the process's time to make one that nothing is waiting for.
    static bool isAffordable();

    /// The exec now holds this graph. Without `clone` only its nodes are noted. Throws Error.
    void take(GraphHandle source, Skeleton listed, bool clone);
    /// The exec has changed in a way that was not followed.
    void fallBehind() { m_isCurrent = false; }
    /// The same, and the program's nodes may be others too.
    void loseTrack();
    void dropClone();

    /// Null if there is none, or it is behind.
    const GraphClone* current() const { return m_isCurrent ? latest() : nullptr; }
    const GraphClone* latest() const { return m_clone ? &*m_clone : nullptr; }

    /// Of a node that the program names.
    std::optional<NodeId> idOf(NodeHandle node);
    bool namesNodes() const { return m_namesNodes; }

    /// An update leaves these as they are, and a new exec does not have them.
    std::set<NodeId> disabled;

private:
    std::shared_ptr<const Residence> m_residence;
    std::uint64_t m_structure;
    std::optional<GraphClone> m_clone;
    bool m_isCurrent = false;
    bool m_namesNodes = false;
    std::vector<NodeHandle> m_programNodes;
    std::unordered_map<NodeHandle, NodeId> m_ids; ///< Made from m_programNodes when first needed.
};

} // namespace graphtune
