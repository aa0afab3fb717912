#pragma once

#include <cgraph.h>

#include <memory>
#include <mutex>
#include <string>
#include <string_view>

namespace graphtune {

/// Graphviz keeps global state, so every use of it holds one of these. It also collects what Graphviz would print.
class GraphvizLock {
public:
    GraphvizLock();

    /// The first error since the lock was taken.
    std::string error() const;

private:
    std::unique_lock<std::mutex> m_lock;
};

using GraphvizGraph = std::unique_ptr<Agraph_t, int (*)(Agraph_t*)>;

/// Older versions of Graphviz take `char*` for text that they only read.
inline char* graphvizText(const char* text)
{
    return const_cast<char*>(text);
}

inline std::string_view graphvizAttribute(void* object, const char* name)
{
    const char* value = agget(object, graphvizText(name));
    return value ? value : "";
}

} // namespace graphtune
