#include "core/agent/exec/program_copy.h"

namespace graphtune {

void ProgramCopy::take(GraphHandle source, Skeleton listed, bool clone)
{
    loseTrack();
    if (listed.structure() != m_structure)
        throw Error("The program has updated its exec from a graph whose nodes come in another order.");
    for (const auto& node : listed.nodes)
        m_programNodes.push_back(node.handle);
    if (clone)
        m_clone.emplace(source, std::move(listed), DriverDeleter{m_residence});
}

void ProgramCopy::loseTrack()
{
    fallBehind();
    m_programNodes.clear();
    if (!m_ids.empty())
        m_ids.clear();
}

void ProgramCopy::release()
{
    fallBehind();
    m_programNodes = std::vector<NodeHandle>();
    m_ids = decltype(m_ids)();
}

std::optional<NodeId> ProgramCopy::idOf(NodeHandle node)
{
    m_namesNodes = true;
    if (m_ids.empty())
        for (NodeId id = 0; id < m_programNodes.size(); ++id)
            m_ids[m_programNodes[id]] = id;
    const auto found = m_ids.find(node);
    return found == m_ids.end() ? std::nullopt : std::optional(found->second);
}

} // namespace graphtune
