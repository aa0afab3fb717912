#pragma once

#include "core/capture/capture.h"

namespace graphtune {

/// A capture's graphs, with identical ones together: those of several ranks, or repeats within a process.
class GraphGroups {
public:
    GraphGroups() = default;
    explicit GraphGroups(const Capture& capture) { catchUp(capture); }

    /// Takes in the graphs that are new since the last call.
    void catchUp(const Capture& capture);

    /// In the order of their first graphs.
    const std::vector<std::vector<GraphId>>& all() const { return m_groups; }
    std::size_t positionOf(GraphId id) const { return m_positions.at(id); }
    const std::vector<GraphId>& around(GraphId id) const { return m_groups[positionOf(id)]; }
    /// Those around it that the program has not destroyed.
    std::vector<GraphId> aliveAround(GraphId id, const Capture& capture) const;
    /// Those around it that can be given a variant.
    std::vector<GraphId> editableAround(GraphId id, const Capture& capture) const;

private:
    std::map<std::pair<Backend, Fingerprint>, std::size_t> m_known;
    std::vector<std::vector<GraphId>> m_groups;
    std::vector<std::size_t> m_positions;
};

/// Finds the first graph that a running program launches and that suits. It looks at each graph once.
class GraphChooser {
public:
    std::optional<GraphId> choose(const Capture& capture, const std::function<bool(GraphId, const Graph&)>& suits);

private:
    std::set<GraphId> m_passedOver;
};

} // namespace graphtune
