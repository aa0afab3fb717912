#pragma once

#include "core/agent/exec/event_timing.h"
#include "core/agent/exec/launch_order.h"
#include "core/agent/exec/program_copy.h"
#include "core/agent/exec/variant_builder.h"

namespace graphtune {

/// One of the program's CUDA or HIP execs.
class ExecGraph final : public WatchedGraph {
public:
    using Launcher = Status (*)(ExecHandle, StreamHandle);

    struct Birth {
        std::shared_ptr<Residence> residence;
        GraphHandle source = nullptr;
        std::uint64_t flags = 0;
        std::uint64_t nanoseconds = 0;
        std::optional<GraphEditor> recipe; ///< Whose edits the exec was made with.
    };

    /// Reads and clones the source at once, since the program may destroy it straight afterwards. Throws Error.
    static std::shared_ptr<ExecGraph> create(Birth birth);
    ExecGraph(Birth& birth, const StoredGraph& graph, std::uint64_t structure);

    /// Runs a copy of `source` with a recipe's branch order in place of the program's exec, for as long as the program
    /// does not change that. Returns false, with a note, if there can be none.
    bool pinOrder(GraphHandle source, const Edits& order);

    /// Launches the program's exec or the variant, exactly once. `ourStream` is `stream` as our own calls name it.
    Status launch(Launcher launcher, ExecHandle exec, StreamHandle stream, StreamHandle ourStream)
    {
        const std::lock_guard lock(m_launchMutex);
        if (!isIdle() || !m_order.isSettled())
            return launchAsPlanned(launcher, exec, stream, ourStream);
        const auto status = launcher(exec, stream);
        if (status == exec_api::success)
            countLaunch();
        return status;
    }

    // The program's own changes. A variant gets them too, or is dropped.

    /// `real` is the program's call.
    Status update(GraphHandle source, const std::function<UpdateAnswer()>& real);
    /// After the program has set a node's parameters. The two functions repeat that on a graph and on an exec.
    void followParameters(NodeHandle node, const std::function<bool(NodeHandle)>& onGraph,
                          const std::function<bool(ExecHandle, NodeHandle)>& onExec);
    void beforeDisabling(ExecHandle exec);
    void followEnabling(NodeHandle node, unsigned enabled);

    void apply(const ApplyCommand& command) override;
    void revert(const std::string& reason) override;
    bool collect(std::vector<Record>& records) override;
    void lock(const std::string& reason, Route route) override;

    const Residence& residence() const { return *m_residence; }

    /// Keeps the agent's thread away from the driver while the program may destroy this graph's context.
    std::unique_lock<std::recursive_mutex> suspend();
    /// While suspended, once the context is gone.
    void abandon();

private:
    std::shared_ptr<Variant> build(const ApplyCommand& command, const Variant* running, Outcome& outcome) override;
    Status launchAsPlanned(Launcher launcher, ExecHandle exec, StreamHandle stream, StreamHandle ourStream);
    void makeWayForBuild() const;
    bool belongsHere(StreamHandle stream);
    void noteStrayLaunch();
    std::unique_ptr<EventStopwatch> startStopwatch(Plan& plan, StreamHandle stream);

    /// lock(), for work that runs aside while the mutex is held for it.
    void stopFollowing(const std::string& reason, Route route);
    /// Following the program's changes would cost it more than a branch order gains.
    void unpin();
    void followUpdate(GraphHandle source, bool clone);
    void reportFailure(GraphHandle source, const UpdateAnswer& answer, std::uint64_t nanoseconds);
    /// Runs `change` on the variant, if there is one, and drops it if that throws.
    void mirror(const std::function<void(ExecVariant&)>& change);

    const std::shared_ptr<Residence> m_residence;
    const Runtime& m_runtime;
    const std::uint64_t m_flags;
    std::atomic<int> m_streamPriority = 0;
    std::atomic<std::uint64_t> m_buildingSince = 0; ///< While the agent's thread makes a variant.

    /// Held while anything but a launch calls the driver for this graph. Taken before m_launchMutex.
    std::recursive_mutex m_driverMutex;
    ProgramCopy m_copy;
    std::optional<GraphEditor> m_recipe;
    std::uint64_t m_shownShape;
    std::uint64_t m_waitingUntil = 0;
    int m_reportedFailures = 0;
    bool m_programChangesIt = false; ///< Then it waits for m_driverMutex while a variant is built.
    bool m_reportedRecipe = false;
    std::vector<std::shared_ptr<ExecVariant>> m_outliving; ///< HIP's variants, until they are unused and have ended.
    std::vector<Record> m_collected;

    // Under m_launchMutex.
    std::shared_ptr<EventPool> m_events;
    LaunchOrder m_order;
    std::uint64_t m_strayLaunches = 0;
};

} // namespace graphtune
