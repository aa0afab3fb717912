#pragma once

#include "core/agent/slots.h"

#include <algorithm>
#include <array>

namespace graphtune {

/// Set when the program got hold of a function that we cannot follow. A variant could then go stale unnoticed.
inline std::atomic<bool> unfollowedFunctionInUse = false;

/// Gives each distinct driver function an entry point of its own, which calls `Handler` with that function.
template <auto Handler, std::size_t Capacity = 4>
struct Thunks;

template <typename Result, typename Real, typename... Args, Result (*Handler)(Real, Args...), std::size_t Capacity>
struct Thunks<Handler, Capacity> {
    static inline std::array<std::atomic<void*>, Capacity> reals;

    template <std::size_t Slot>
    static Result enter(Args... args)
    {
        return Handler(reinterpret_cast<Real>(reals[Slot].load()), args...);
    }

    static void* wrap(void* real)
    {
        static constexpr auto entries = []<std::size_t... Slot>(std::index_sequence<Slot...>) {
            return std::array{&enter<Slot>...};
        }(std::make_index_sequence<Capacity>());
        if (std::ranges::count(entries, reinterpret_cast<Real>(real)) > 0)
            return real;
        if (const auto slot = claimSlot(reals, real))
            return reinterpret_cast<void*>(entries.at(*slot));
        unfollowedFunctionInUse = true;
        return real;
    }
};

} // namespace graphtune
