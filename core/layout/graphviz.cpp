#include "core/layout/graphviz.h"

#include "core/base/text.h"

namespace graphtune {
namespace {

std::mutex graphvizMutex;
std::string messages;

} // namespace

GraphvizLock::GraphvizLock() : m_lock(graphvizMutex)
{
    messages.clear();
    agseterrf([](char* text) {
        messages += text;
        return 0;
    });
}

std::string GraphvizLock::error() const
{
    constexpr std::string_view prefix = "Error: ";
    for (const auto line : split(messages, "\n"))
        if (line.starts_with(prefix))
            return std::string(line.substr(prefix.size()));
    return {};
}

} // namespace graphtune
