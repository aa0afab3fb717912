#include "core/agent/cuda/cuda_graph.h"

#include "core/agent/guard.h"
#include "core/analysis/update_rules.h"

#include <utility>

namespace graphtune {
namespace {

/// Clones cost the driver host memory for as long as the program keeps its execs.
constexpr std::size_t maxClonedNodes = 100'000;
std::atomic<std::size_t> clonedNodes = 0;

bool isCapturing(CUstream stream)
{
    auto status = CU_STREAM_CAPTURE_STATUS_NONE;
    return cuda().cuStreamIsCapturing(stream, &status) != CUDA_SUCCESS || status != CU_STREAM_CAPTURE_STATUS_NONE;
}

} // namespace

std::shared_ptr<CudaGraph> CudaGraph::create(CUgraph source, std::uint64_t flags, bool editable)
{
    const DriverScope scope;
    auto read = readGraph(source, flags);
    auto watched = std::make_shared<CudaGraph>(std::make_shared<const Graph>(std::move(read.graph)));
    CUcontext context = nullptr;
    CUdevice device = 0;
    if (cuda().cuCtxGetCurrent(&context) == CUDA_SUCCESS && cuda().cuCtxGetDevice(&device) == CUDA_SUCCESS) {
        watched->m_residence->context = context;
        watched->m_residence->device = device;
    }
    try {
        if (editable)
            watched->keepClone(source, read.handles);
    } catch (const Error& error) {
        watched->lock(error.what());
    }
    return watched;
}

CudaGraph::~CudaGraph()
{
    dropClone();
}

void CudaGraph::keepClone(CUgraph source, std::span<const CUgraphNode> nodes)
{
    if (const auto blocker = variantBlocker(graph()); !blocker.empty())
        throw Error("{}", blocker);
    if (!graph().device)
        throw Error("The program instantiated this graph with no current context, so its device is unknown.");
    if (clonedNodes + nodes.size() > maxClonedNodes)
        throw Error("Graphtune keeps editable copies of at most {} nodes per process, and earlier graphs fill that.",
                    maxClonedNodes);
    m_original.emplace(graph(), source, nodes, DriverDeleter{m_residence});
    clonedNodes += nodes.size();
}

void CudaGraph::dropClone()
{
    if (m_original)
        clonedNodes -= m_original->nodes.size();
    m_original.reset();
}

std::shared_ptr<Variant> CudaGraph::build(const ApplyCommand& command, const Variant* running, Outcome& outcome)
{
    if (!m_original)
        throw Error("This program was started for capture only.");
    const DriverScope scope(m_residence->context);
    return buildVariant(graph(), *m_original, static_cast<const CudaVariant*>(running), command, m_streamPriority,
                        outcome);
}

void CudaGraph::apply(const ApplyCommand& command)
{
    const std::lock_guard lock(m_driverMutex);
    applyNow(command);
}

void CudaGraph::revert(const std::string& reason)
{
    const std::lock_guard lock(m_driverMutex);
    WatchedGraph::revert(reason);
}

void CudaGraph::lock(const std::string& reason)
{
    if (isLocked())
        return;
    const std::lock_guard lock(m_driverMutex);
    WatchedGraph::lock(reason);
    dropClone();
}

bool CudaGraph::collect(std::vector<Record>& records)
{
    const std::lock_guard lock(m_driverMutex);
    std::ranges::move(std::exchange(m_collected, {}), std::back_inserter(records));
    if (WatchedGraph::collect(records))
        return true;
    // Here, and not in the destructor, where no lock would keep the context alive.
    const std::lock_guard launchLock(m_launchMutex);
    m_events.reset();
    m_lastLaunch.reset();
    m_lastWindowLaunch.reset();
    return false;
}

std::unique_lock<std::recursive_mutex> CudaGraph::suspend()
{
    std::unique_lock lock(m_driverMutex);
    guarded([&] { WatchedGraph::collect(m_collected); });
    return lock;
}

void CudaGraph::abandon()
{
    m_residence->alive = false;
    dropStopwatches();
    retire();
}

bool CudaGraph::belongsHere(CUstream stream)
{
    CUcontext context = nullptr;
    if (cuda().cuStreamGetCtx(stream, &context) != CUDA_SUCCESS)
        return false;
    if (!m_residence->context) {
        const DriverScope scope(context);
        CUdevice device = 0;
        cuda().cuCtxGetDevice(&device);
        m_residence->device = device;
        m_residence->context = context;
    }
    return context == m_residence->context;
}

// The driver orders the launches of one exec, on whatever streams. Across two execs that is up to us.
bool CudaGraph::orderAfterLastLaunch(CUstream stream, Arm arm)
{
    // Also when the last launch was an earlier variant, which is another exec again.
    if (arm == Arm::Original && m_lastArm == Arm::Original)
        return true;
    if (!m_lastLaunchIsMarked)
        return arm == Arm::Original;
    if (cuda().cuStreamWaitEvent(stream, m_lastLaunch.get(), 0) == CUDA_SUCCESS)
        return true;
    const DriverScope scope;
    return arm == Arm::Original && cuda().cuEventSynchronize(m_lastLaunch.get()) == CUDA_SUCCESS;
}

void CudaGraph::markLaunch(CUstream stream, Arm arm)
{
    if (!m_lastLaunch)
        m_lastLaunch = createEvent(m_residence, CU_EVENT_DISABLE_TIMING);
    m_lastLaunchIsMarked = m_lastLaunch && cuda().cuEventRecord(m_lastLaunch.get(), stream) == CUDA_SUCCESS;
    if (!m_lastLaunchIsMarked && arm == Arm::Variant) {
        const DriverScope scope;
        cuda().cuStreamSynchronize(stream);
    }
}

// A reset acts at once rather than in stream order, so it has to wait until the variant's last launch has ended.
bool CudaGraph::cacheIsClean()
{
    if (!m_lastWindowLaunch)
        return true;
    const DriverScope scope(m_residence->context);
    if (cuda().cuEventQuery(m_lastWindowLaunch.get()) == CUDA_SUCCESS &&
        cuda().cuCtxResetPersistingL2Cache() == CUDA_SUCCESS)
        m_lastWindowLaunch.reset();
    return false;
}

CUresult CudaGraph::launch(Launcher launcher, CUgraphExec exec, CUstream stream, CUstream ourStream)
{
    if (!m_residence->alive || isCapturing(ourStream))
        return launcher(exec, stream);
    const std::lock_guard lock(m_launchMutex);
    auto plan = planLaunch();
    const bool atHome = (plan.timed || plan.trial != 0) && belongsHere(ourStream);
    const auto* variant = static_cast<const CudaVariant*>(plan.variant.get());
    auto arm = variant && atHome && orderAfterLastLaunch(ourStream, Arm::Variant) ? Arm::Variant : Arm::Original;
    if (arm == Arm::Original) {
        orderAfterLastLaunch(ourStream, arm);
        plan.counted = cacheIsClean() && plan.counted;
    }

    std::unique_ptr<EventStopwatch> stopwatch;
    if (plan.timed && atHome) {
        if (int priority = 0; cuda().cuStreamGetPriority(ourStream, &priority) == CUDA_SUCCESS)
            m_streamPriority = priority;
        guarded([&] {
            if (!m_events)
                m_events = std::make_shared<EventPool>(m_residence);
            stopwatch = std::make_unique<EventStopwatch>(m_events, ourStream);
        });
    }
    if (arm == Arm::Variant && launcher(variant->exec.get(), stream) != CUDA_SUCCESS) {
        arm = Arm::Original;
        orderAfterLastLaunch(ourStream, arm);
    }
    if (const auto result = arm == Arm::Original ? launcher(exec, stream) : CUDA_SUCCESS; result != CUDA_SUCCESS)
        return result;
    if (stopwatch)
        stopwatch->stop(ourStream);

    m_lastArm = arm;
    m_lastLaunchIsMarked = false;
    if (plan.trial != 0 && atHome)
        markLaunch(ourStream, arm);
    if (arm == Arm::Variant && variant->cacheSetAside) {
        if (!m_lastWindowLaunch)
            m_lastWindowLaunch = createEvent(m_residence, CU_EVENT_DISABLE_TIMING);
        cuda().cuEventRecord(m_lastWindowLaunch.get(), ourStream);
    }
    finishLaunch(plan, arm, std::move(stopwatch));
    return CUDA_SUCCESS;
}

} // namespace graphtune
