#include "core/agent/exec/program_copy.h"

#include "core/agent/agent.h"
#include "core/base/clock.h"

namespace graphtune {
namespace {

/// Clones cost the driver host memory for as long as the program keeps its execs.
constexpr std::size_t maxClonedNodes = 100'000;
std::atomic<std::size_t> clonedNodes = 0;

/// A program may update its exec for every launch. Each copy then rules out others for this many times its cost.
constexpr std::int64_t restPerCopy = 1000;
/// Where edits can come, this much copying may be saved up, so that a burst of updates ends with a current copy.
constexpr std::int64_t savedUpNanoseconds = 25'000'000;
std::atomic<std::int64_t> restUntil = INT64_MIN;

} // namespace

bool ProgramCopy::isAffordable()
{
    return static_cast<std::int64_t>(steadyNanoseconds()) >= restUntil;
}

void ProgramCopy::take(GraphHandle source, Skeleton listed, bool clone)
{
    const auto began = static_cast<std::int64_t>(steadyNanoseconds());
    const bool isUpdate = m_clone.has_value();
    loseTrack();
    if (listed.structure() != m_structure)
        throw Error("The program has updated its exec from a graph whose nodes come in another order.");
    for (const auto& node : listed.nodes)
        m_programNodes.push_back(node.handle);
    if (!clone)
        return;
    dropClone();
    const auto count = listed.nodes.size();
    if (clonedNodes + count > maxClonedNodes) {
        m_programNodes = std::vector<NodeHandle>();
        throw Error("Graphtune keeps editable copies of at most {} nodes per process, and earlier graphs fill that.",
                    maxClonedNodes);
    }
    m_clone.emplace(source, std::move(listed), DriverDeleter{m_residence});
    clonedNodes += count;
    m_isCurrent = true;
    if (!isUpdate)
        return;
    // Listing the source came first, and takes about as long again.
    const auto now = static_cast<std::int64_t>(steadyNanoseconds());
    const auto savedUp = Agent::settings().takesEdits ? savedUpNanoseconds * restPerCopy : 0;
    restUntil = std::max(restUntil.load(), now - savedUp) + 2 * (now - began) * restPerCopy;
}

void ProgramCopy::loseTrack()
{
    fallBehind();
    m_programNodes.clear();
    if (!m_ids.empty())
        m_ids.clear();
}

void ProgramCopy::dropClone()
{
    if (m_clone)
        clonedNodes -= m_clone->skeleton.nodes.size();
    m_clone.reset();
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
