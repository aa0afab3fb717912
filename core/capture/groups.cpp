#include "core/capture/groups.h"

#include <algorithm>

namespace graphtune {

void GraphGroups::catchUp(const Capture& capture)
{
    for (auto id = static_cast<GraphId>(m_positions.size()); id < capture.graphs().size(); ++id) {
        const auto& graph = capture.graphs()[id].graph;
        auto position = m_groups.size();
        // Only graphs that ran are grouped: those of a dump or a trace have names of their own.
        if (capture.program())
            position = m_known.try_emplace({graph.frame().backend, graph.fingerprint()}, position).first->second;
        m_groups.resize(std::max(m_groups.size(), position + 1));
        m_groups[position].push_back(id);
        m_positions.push_back(position);
    }
}

} // namespace graphtune
