#pragma once

#include "core/agent/cuda/event_timing.h"
#include "core/agent/cuda/variant_builder.h"

namespace graphtune {

/// One of the program's CUgraphExecs.
class CudaGraph final : public WatchedGraph {
public:
    using Launcher = CUresult (*)(CUgraphExec, CUstream);

    /// Reads and clones `source` at once, since the program may destroy it straight after instantiating it.
    static std::shared_ptr<CudaGraph> create(CUgraph source, std::uint64_t flags, bool editable);

    using WatchedGraph::WatchedGraph;
    ~CudaGraph() override;

    /// Launches the program's exec or the variant, exactly once. `ourStream` is `stream` as our own calls name it.
    CUresult launch(Launcher launcher, CUgraphExec exec, CUstream stream, CUstream ourStream);

    void apply(const ApplyCommand& command) override;
    void revert(const std::string& reason) override;
    bool collect(std::vector<Record>& records) override;
    void lock(const std::string& reason) override;

    const Residence& residence() const { return *m_residence; }

    /// Keeps the agent's thread away from the driver while the program may destroy this graph's context.
    std::unique_lock<std::recursive_mutex> suspend();
    /// While suspended, once the context is gone.
    void abandon();

private:
    std::shared_ptr<Variant> build(const ApplyCommand& command, const Variant* running, Outcome& outcome) override;
    void keepClone(CUgraph source, std::span<const CUgraphNode> nodes);
    void dropClone();
    bool belongsHere(CUstream stream);
    bool orderAfterLastLaunch(CUstream stream, Arm arm);
    void markLaunch(CUstream stream, Arm arm);
    bool cacheIsClean();

    const std::shared_ptr<Residence> m_residence = std::make_shared<Residence>();
    std::atomic<int> m_streamPriority = 0;

    /// Held while anything but a launch calls the driver for this graph. Taken before m_launchMutex.
    std::recursive_mutex m_driverMutex;
    std::optional<GraphClone> m_original;
    std::vector<Record> m_collected;

    // Under m_launchMutex.
    std::shared_ptr<EventPool> m_events;
    Owned<CUevent> m_lastLaunch; ///< Follows the latest launch while m_lastLaunchIsMarked.
    bool m_lastLaunchIsMarked = false;
    Arm m_lastArm = Arm::Original;
    Owned<CUevent> m_lastWindowLaunch; ///< Set while a variant's lines may still persist in L2.
};

} // namespace graphtune
