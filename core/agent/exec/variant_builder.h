#pragma once

#include "core/agent/exec/graph_editor.h"
#include "core/agent/watched_graph.h"

namespace graphtune {

struct ExecVariant : Variant {
    ExecVariant(GraphEditor writer, GraphClone source) : editor(std::move(writer)), origin(std::move(source)) {}

    /// Gives the exec the parameters that `original` has now. Throws Error.
    void catchUp(const GraphClone& original);

    /// After each launch. Before ROCm 6.2, HIP frees an exec at once, even one that is running.
    void noteLaunch(StreamHandle stream) const;
    bool mayBeRunning() const;

    GraphEditor editor;
    GraphClone origin; ///< What the exec was instantiated from: the driver knows its nodes by these handles.
    Owned<ExecHandle> exec;
    Owned<EventHandle> lastLaunch; ///< Only for HIP.
};

/// Carries out one Apply on copies of `original`, which `graph` describes. Nothing is launched. Throws Error.
std::shared_ptr<ExecVariant> buildVariant(const Graph& graph, const GraphClone& original, const Edits& runningEdits,
                                          const ApplyCommand& command, Outcome& outcome);

} // namespace graphtune
