// A stand-in for the CUDA driver, written from NVIDIA's documented rules and the traps that users have reported.
// It shares no code with Graphtune's own rules. Its clock is made up: no time that it reports says anything about a
// GPU.
#pragma once

#include <cuda.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

struct CUctx_st {
    std::atomic<bool> active = false;
    int references = 0;
    int generation = 0;
    std::size_t persistingLimit = 0;
};

struct CUfunc_st {
    std::string name;
    std::vector<std::size_t> parameterSizes;
    bool isUnloaded = false;
};

struct CUmod_st {
    std::string ptx;
    std::map<std::string, CUfunc_st> functions;
};

/// Launches run at once, on the calling thread. What they must come after is kept as sets of launch numbers, so that
/// a missing dependency shows although nothing really overlaps.
struct Timeline {
    double microseconds = 0;
    std::map<const void*, std::uint64_t> latestByStream;

    void join(const Timeline& other, bool withTime = true);
};

struct CUstream_st {
    int priority = 0;
    bool capturing = false;
    Timeline timeline;
    bool isDestroyed = false;
};

struct CUevent_st {
    int generation = 0;
    bool recorded = false;
    Timeline timeline;
    CUstream lastStream = nullptr;
    bool hasTiming = true;
};

/// The program's own reference. The destructor runs when the last copy of this has gone.
struct CUuserObject_st {
    std::shared_ptr<void> reference;
};

using Attributes = std::map<CUlaunchAttributeID, CUlaunchAttributeValue>;

struct Dependency {
    std::size_t node = 0;
    CUgraphEdgeData data{};
    std::uint64_t sequence = 0; ///< Of two ready branches, HIP runs the one whose edge was added first.
};

struct CUgraphNode_st {
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
    CUgraph owner = nullptr;
    std::size_t position = 0;
    CUgraphNode clonedFrom = nullptr;
    bool enabled = true;
    bool changedSinceUpload = false;
    std::vector<Dependency> dependencies;
    CUgraphNodeParams parameters{};
    std::vector<std::uint64_t> arguments;
    std::vector<void*> argumentPointers;
    Attributes attributes;
    std::vector<std::shared_ptr<CUgraph_st>> bodies;
    std::vector<CUgraph> bodyHandles;

    CUlaunchAttributeValue attribute(CUlaunchAttributeID id) const;
};

struct CUgraph_st {
    std::vector<std::unique_ptr<CUgraphNode_st>> nodes;
    bool isClone = false; ///< No test program clones, so this tells the agent's graphs and execs from the program's.
    std::uint64_t edgesAdded = 0;
    std::vector<std::shared_ptr<void>> userObjects; ///< Clones and execs retain them too.
    bool isDestroyed = false;                       ///< A child graph that has been replaced.

    std::unique_ptr<CUgraph_st> copy() const;
    bool holds(const std::function<bool(const CUgraphNode_st&)>& wanted) const;
};

struct CUgraphExec_st {
    int number = 0;
    std::uint64_t flags = 0;
    std::unique_ptr<CUgraph_st> graph;
    Timeline lastLaunch;
    bool isUploaded = false;
};

namespace standin {

struct KernelRun {
    const CUgraphNode_st& node;
    std::uint64_t correlation;
    std::uint64_t start; ///< In made-up nanoseconds.
    std::uint64_t end;
};

struct Driver {
    std::recursive_mutex mutex;
    CUctx_st context;
    CUstream_st defaultStream;
    std::map<CUdeviceptr, std::size_t> allocations;
    int execs = 0;
    int streamsCapturing = 0;
    std::uint64_t launches = 0;
    std::pair<const void*, std::uint64_t> lastLaunch;
    Timeline seenEnded; ///< What the host has found to be over, by waiting or by asking.
    Timeline awaited;   ///< What the host has waited for, which every later launch comes after.
    std::map<int, Timeline> seenByThread;
    // For the stand-in profilers.
    std::atomic<bool> profilerIsStarting = false;
    void (*launchObserver)(std::uint64_t correlation) = nullptr;
    void (*kernelObserver)(const KernelRun&) = nullptr;
};

Driver& driver();
/// What this thread has found to be over, which its later launches come after.
Timeline& seenByThisThread();
CUcontext currentContext();
CUstream resolve(CUstream stream, bool perThread = false);

inline CUresult needsContext()
{
    return currentContext() ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

template <typename T>
CUresult give(T* out, std::type_identity_t<T> value, CUresult status = CUDA_SUCCESS)
{
    if (status == CUDA_SUCCESS)
        *out = value;
    return status;
}

/// Adds a line to the file that STANDIN_LOG names.
void log(const std::string& line);
bool isLogging();

/// Whether STANDIN_FAIL lists this word.
bool fails(const char* what);

/// Whether this call, if it is the agent's, has to fail. STANDIN_FAIL_CALL names a function, whose calls then all fail,
/// or with a "~" after it only the 1st, 2nd, 4th, 8th…, or with a "+" all but the first. If it is "list", the functions
/// that the agent calls are logged.
bool injectsFault(const char* function, void* caller);

/// Logs a violation if this thread's call would break another thread's stream capture.
void noteUnsafeCall(const char* name);

/// Logs a violation where the real CUPTI would crash.
void noteDestruction();

/// Logs a violation where a real driver would read freed memory.
void noteUse(CUfunction function);

void setArguments(CUgraphNode_st& node, void** values);
void setLaunch(CUgraphNode_st& node, const CUDA_KERNEL_NODE_PARAMS& launch);
CUresult addEdges(const CUgraphNode* from, const CUgraphNode* to, std::size_t count,
                  const CUgraphEdgeData* data = nullptr);
CUresult removeEdges(const CUgraphNode* from, const CUgraphNode* to, std::size_t count);
CUresult elapsedTime(float* milliseconds, CUevent start, CUevent end);

} // namespace standin

#define LOCKED const std::lock_guard standinLock(standin::driver().mutex)
#define MAY_FAIL_IF(ours)                                                                                              \
    if ((ours) && standin::injectsFault(__func__, __builtin_return_address(0)))                                        \
    return CUDA_ERROR_UNKNOWN
#define MAY_FAIL MAY_FAIL_IF(true)
