// Two kinds of evidence that a kernel's result does not depend on its work-group size.
//
// The direct one is that another size gives the same bytes. That alone can miss a race between work-items, which may
// turn out the same nearly every time. So the kernel is also built with its global ids mirrored, and must give the same
// bytes when its work-items run one by one in the opposite order, and when two parts of its range run unseen by each
// other.
#pragma once

#include "core/probe/rehearsal/player.h"

namespace graphtune::rehearsal {

/// Checks one kernel node. Each check leaves the player's memory as it found it, and throws Error.
class KernelCheck {
public:
    KernelCheck(Player& player, NodeId node);

    std::optional<Objection> ofOrder(bool onRandomData);
    std::optional<Objection> ofSize(const Sizes& local, bool onRandomData);

private:
    /// Of each of the kernel's memory objects.
    using Contents = std::vector<std::string>;
    using Digest = std::vector<std::size_t>;

    /// Calls `check` with the input that the kernel is to start from.
    std::optional<Objection> onInput(bool random,
                                     const std::function<std::optional<Objection>(const Contents&)>& check);
    void load(const Contents& contents) const;
    Contents readAll() const;
    Digest digest() const;
    Contents randomInput();
    cl_kernel mirrored();
    /// Runs the mirrored work-items from `first` up to `end` on one axis, and all of them on the others.
    void runMirrored(const Contents& input, std::size_t axis, std::size_t first, std::size_t end);
    Digest digestOfParts(const Contents& input, std::size_t axis);

    Player& m_player;
    NodeId m_node;
    const Command& m_command;
    std::map<std::size_t, cl_uint> m_memories; ///< Each with a parameter that takes it.
    cl_kernel m_mirrored = nullptr;
    std::map<bool, Digest> m_expected; ///< With the program's own size, by whether the input is random.
};

} // namespace graphtune::rehearsal
