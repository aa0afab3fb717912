#pragma once

#include <atomic>
#include <optional>
#include <span>

namespace graphtune {

/// A hook cannot capture the driver's function, so each gets a numbered slot. Empty when all are taken.
inline std::optional<std::size_t> claimSlot(std::span<std::atomic<void*>> slots, void* function)
{
    for (std::size_t slot = 0; slot < slots.size(); ++slot)
        if (void* taken = nullptr; slots[slot].compare_exchange_strong(taken, function) || taken == function)
            return slot;
    return std::nullopt;
}

} // namespace graphtune
