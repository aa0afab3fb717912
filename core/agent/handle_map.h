#pragma once

#include "core/agent/light_mutex.h"

#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

namespace graphtune {

/// What we keep for each of the program's handles. Safe to use from any thread.
template <typename Handle, typename T>
class HandleMap {
public:
    using Pointer = std::shared_ptr<T>;

    Pointer find(Handle handle) const
    {
        const std::lock_guard lock(m_mutex);
        const auto found = m_entries.find(handle);
        return found == m_entries.end() ? nullptr : found->second;
    }

    /// Returns what the handle stood for until now. A null pointer removes the entry.
    Pointer exchange(Handle handle, Pointer entry)
    {
        const std::lock_guard lock(m_mutex);
        auto previous = m_entries.extract(handle);
        if (entry)
            m_entries.emplace(handle, std::move(entry));
        return previous ? std::move(previous.mapped()) : nullptr;
    }

private:
    mutable LightMutex m_mutex;
    std::unordered_map<Handle, Pointer> m_entries;
};

} // namespace graphtune
