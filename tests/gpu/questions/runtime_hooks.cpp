// Preloaded into a program with a shared cudart, this asks the chain questions of the first graph that is launched
// often, and then ends the program. The runtime's graphs, execs and streams are the driver's.

#include "tests/gpu/questions/questions.h"

#include <unistd.h>

#include <map>
#include <mutex>

using namespace graphtune;
using namespace graphtune::questions;

namespace {

constexpr int launchesBeforeAsking = 30;

struct Exec {
    CUgraph clone = nullptr;
    unsigned long long flags = 0;
    int launches = 0;
};

std::mutex mutex;
std::map<CUgraphExec, Exec> execs;
std::vector<Range> blocks;

/// By name, because a library that was opened privately is beyond RTLD_NEXT.
template <typename... Arguments>
int passOn(const char* name, Arguments... arguments)
{
    static const Library runtime({"libcudart.so.13", "libcudart.so.12"}, RTLD_NOLOAD);
    return runtime.get<int(Arguments...)>(name)(arguments...);
}

/// The program may destroy its graph once it has an exec.
Exec& keepClone(CUgraphExec exec, CUgraph graph)
{
    auto& kept = execs[exec];
    if (kept.clone)
        CU_MUST(cuGraphDestroy, kept.clone);
    CU_MUST(cuGraphClone, &kept.clone, graph);
    return kept;
}

int instantiateThrough(const char* name, CUgraphExec* exec, CUgraph graph, unsigned long long flags)
{
    const int status = passOn(name, exec, graph, flags);
    if (const std::scoped_lock lock(mutex); status == 0)
        keepClone(*exec, graph).flags = flags;
    return status;
}

[[noreturn]] void askAndExit(const Exec& exec)
{
    say("The topic", answerOf([&] {
            require(GRAPHTUNE_FROM(driver(), cuCtxSynchronize)(), "cuCtxSynchronize");
            askAboutChain(exec.clone, exec.flags, blocks);
            return "all asked";
        }));
    ::_exit(0);
}

} // namespace

#pragma GCC visibility push(default)
extern "C" {

/// For a program that knows how its allocator divides the driver's allocations.
void noteAllocatorBlock(CUdeviceptr begin, std::size_t bytes)
{
    const std::scoped_lock lock(mutex);
    blocks.push_back({begin, begin + bytes});
}

int cudaGraphInstantiate(CUgraphExec* exec, CUgraph graph, unsigned long long flags)
{
    return instantiateThrough(__func__, exec, graph, flags);
}

int cudaGraphInstantiateWithFlags(CUgraphExec* exec, CUgraph graph, unsigned long long flags)
{
    return instantiateThrough(__func__, exec, graph, flags);
}

int cudaGraphExecUpdate(CUgraphExec exec, CUgraph graph, void* result)
{
    const int status = passOn(__func__, exec, graph, result);
    if (const std::scoped_lock lock(mutex); status == 0)
        keepClone(exec, graph);
    return status;
}

int cudaGraphLaunch(CUgraphExec exec, CUstream stream)
{
    if (const std::scoped_lock lock(mutex); execs.contains(exec) && ++execs[exec].launches == launchesBeforeAsking)
        askAndExit(execs[exec]);
    return passOn(__func__, exec, stream);
}

} // extern "C"
#pragma GCC visibility pop
