// cuda-program SCENARIO: launches a graph until it is stopped, and fails unless each launch ran exactly once, in
// order, with its latest arguments. It is linked with -lcuda.

#include "tests/programs/cuda_fixture.h"
#include "tests/programs/signals.h"

#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>

namespace {

void addEveryKind(CudaFixture& cuda, CUgraph graph)
{
    using F = CudaFixture;
    auto* last = cuda.addKernel(graph, 1);
    F::set(last, CU_LAUNCH_ATTRIBUTE_PRIORITY, -1);
    const auto append = [&](CUgraphNodeParams& parameters, CUgraphEdgeData data = {}) {
        last = F::add(graph, parameters, last, data);
    };

    auto kernel = F::ofType(CU_GRAPH_NODE_TYPE_KERNEL);
    const auto launch = cuda.launchWith(2);
    std::memcpy(&kernel.kernel, &launch, sizeof launch);
    append(kernel, {CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC, 0, CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC, {}});
    auto fill = F::ofType(CU_GRAPH_NODE_TYPE_MEMSET);
    fill.memset = {cuda.state + 1024, 0, 0, 4, 256, 1, cuda.context};
    append(fill);
    auto copy = F::ofType(CU_GRAPH_NODE_TYPE_MEMCPY);
    auto& extent = copy.memcpy.copyParams;
    copy.memcpy.copyCtx = cuda.context;
    extent.srcMemoryType = extent.dstMemoryType = CU_MEMORYTYPE_DEVICE;
    extent.srcDevice = cuda.state + 1024;
    extent.dstDevice = cuda.state + 4096;
    extent.WidthInBytes = 64;
    extent.Height = extent.Depth = 1;
    append(copy);
    auto host = F::ofType(CU_GRAPH_NODE_TYPE_HOST);
    host.host.fn = [](void*) {};
    append(host);
    auto empty = F::ofType(CU_GRAPH_NODE_TYPE_EMPTY);
    append(empty);
    auto record = F::ofType(CU_GRAPH_NODE_TYPE_EVENT_RECORD);
    auto wait = F::ofType(CU_GRAPH_NODE_TYPE_WAIT_EVENT);
    record.eventRecord.event = wait.eventWait.event = made<CUevent>(cuEventCreate, 0);
    append(record);
    append(wait);
    auto allocate = F::allocation();
    append(allocate);
    auto release = F::ofType(CU_GRAPH_NODE_TYPE_MEM_FREE);
    release.free.dptr = allocate.alloc.dptr;
    append(release);
    auto child = F::ofType(CU_GRAPH_NODE_TYPE_GRAPH);
    child.graph.graph = F::newGraph();
    cuda.addKernel(child.graph.graph, 3);
    append(child);
    auto branch = F::ofType(CU_GRAPH_NODE_TYPE_CONDITIONAL);
    branch.conditional = {made<CUgraphConditionalHandle>(cuGraphConditionalHandleCreate, graph, cuda.context, 0,
                                                         CU_GRAPH_COND_ASSIGN_DEFAULT),
                          CU_GRAPH_COND_TYPE_IF, 1, nullptr, cuda.context};
    append(branch);
    cuda.addKernel(branch.conditional.phGraph_out[0], 4);
}

/// Changes its graph in ways that an update takes and in ways that it refuses, with node priorities off and on.
void printUpdateResults()
{
    CudaFixture cuda;
    const auto build = [&](unsigned step, int priority, int cooperative, bool longer) {
        auto* graph = CudaFixture::newGraph();
        auto* first = cuda.addKernel(graph, step);
        cuda.addKernel(graph, 1, {first}, 1);
        auto* last = cuda.addKernel(graph, 2, {first});
        CudaFixture::set(first, CU_LAUNCH_ATTRIBUTE_PRIORITY, priority);
        CudaFixture::set(first, CU_LAUNCH_ATTRIBUTE_COOPERATIVE, cooperative);
        if (longer)
            cuda.addKernel(graph, 3, {last});
        return std::pair(graph, first);
    };
    for (const unsigned flags : {0U, unsigned{CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY}}) {
        for (const auto& [graph, first] : {build(5, 0, 0, false), build(6, -1, 0, false), build(7, -2, 0, false),
                                           build(8, 0, 1, false), build(9, 0, 0, true)}) {
            auto* exec = CudaFixture::instantiate(build(4, 0, 0, false).first, flags);
            CUgraphExecUpdateResultInfo info{};
            const auto status = cuGraphExecUpdate(exec, graph, &info);
            CUlaunchAttributeValue priority{};
            MUST(cuGraphKernelNodeGetAttribute(first, CU_LAUNCH_ATTRIBUTE_PRIORITY, &priority));
            if (status == CUDA_SUCCESS)
                CudaFixture::launch(exec, cuda.stream);
            std::printf("%d %d %d, own priority %d, state %u\n", status, info.result, info.errorNode == first,
                        priority.priority, cuda.read());
        }
    }
}

template <typename Function>
Function* lookUp(const char* name, int version)
{
    void* function = nullptr;
    MUST(cuGetProcAddress(name, &function, version, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, nullptr));
    return reinterpret_cast<Function*>(function);
}

class Program {
public:
    explicit Program(std::string scenario) : m_scenario(std::move(scenario))
    {
        // Two kernels in a row, the second of them inside a child graph.
        m_first = m_cuda.addKernel(m_graph, m_step);
        CudaFixture::set(m_first, CU_LAUNCH_ATTRIBUTE_PRIORITY, -3);
        auto child = CudaFixture::ofType(CU_GRAPH_NODE_TYPE_GRAPH);
        child.graph.graph = CudaFixture::newGraph();
        m_cuda.addKernel(child.graph.graph, 2);
        CudaFixture::add(m_graph, child, m_first);

        if (auto allocate = CudaFixture::allocation(); is("allocating")) {
            auto* block = CudaFixture::add(m_graph, allocate);
            auto release = CudaFixture::ofType(CU_GRAPH_NODE_TYPE_MEM_FREE);
            release.free.dptr = allocate.alloc.dptr;
            CudaFixture::add(m_graph, release, block);
        }

        m_streams = {m_cuda.stream,
                     is("two-streams") ? made<CUstream>(cuStreamCreate, CU_STREAM_NON_BLOCKING) : m_cuda.stream};
        if (is("urgent-stream"))
            m_streams[0] = m_streams[1] = made<CUstream>(cuStreamCreateWithPriority, CU_STREAM_NON_BLOCKING, -1);
        if (is("per-thread")) {
            CUDA_GRAPH_INSTANTIATE_PARAMS parameters{CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD, nullptr, nullptr, {}};
            m_exec =
                made<CUgraphExec>(lookUp<decltype(cuGraphInstantiateWithParams)>("cuGraphInstantiateWithParams", 12000),
                                  m_graph, &parameters);
            m_launch = lookUp<decltype(cuGraphLaunch)>("cuGraphLaunch", 10000);
            m_streams = {nullptr, nullptr};
        } else {
            m_exec = CudaFixture::instantiate(m_graph,
                                              is("node-priority") ? CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY : 0);
        }
        if (!is("set-params"))
            MUST(cuGraphDestroy(m_graph));
        if (is("capturing"))
            MUST(cuStreamBeginCapture(m_captured = made<CUstream>(cuStreamCreate, CU_STREAM_NON_BLOCKING),
                                      CU_STREAM_CAPTURE_MODE_GLOBAL));
    }

    void run()
    {
        for (unsigned launch = 0; stopAsked == 0; ++launch) {
            MUST(m_launch(m_exec, m_streams[launch % 2]));
            m_expected = (m_expected * 3 + m_step) * 3 + 2;
            if (changeAsked != 0 && !change())
                return;
            ::usleep(200);
        }
        if (CUgraph nothing = nullptr; m_captured)
            MUST(cuStreamEndCapture(m_captured, &nothing));
        check();
        MUST(cuGraphExecDestroy(m_exec));
    }

private:
    bool is(const char* scenario) const { return m_scenario == scenario; }

    void check() const
    {
        for (auto* stream : m_streams)
            MUST(cuStreamSynchronize(stream ? stream : CU_STREAM_PER_THREAD));
        if (m_cuda.read() != m_expected || made<CUcontext>(cuCtxGetCurrent) != m_cuda.context)
            throw std::runtime_error("WRONG result");
        std::puts("correct");
    }

    /// Returns whether to go on launching.
    bool change()
    {
        changeAsked = 0;
        if (is("set-params")) {
            const auto launch = m_cuda.launchWith(++m_step);
            MUST(cuGraphExecKernelNodeSetParams(m_exec, m_first, &launch));
        } else if (is("reset")) {
            check();
            MUST(cuDevicePrimaryCtxReset(0));
            ::usleep(200'000);
            return false;
        } else if (is("fork")) {
            if (::fork() == 0)
                std::exit(0);
            ::wait(nullptr);
            std::puts("forked");
            std::fflush(stdout);
        }
        return true;
    }

    std::string m_scenario;
    CudaFixture m_cuda;
    CUgraph m_graph = CudaFixture::newGraph();
    CUgraphNode m_first = nullptr;
    CUgraphExec m_exec = nullptr;
    std::array<CUstream, 2> m_streams{};
    CUstream m_captured = nullptr;
    decltype(&cuGraphLaunch) m_launch = cuGraphLaunch;
    unsigned m_step = 1;
    unsigned m_expected = 0;
};

} // namespace

int main(int argc, char** argv)
try {
    listenForSignals();
    const std::string scenario = argc > 1 ? argv[1] : "plain";
    if (scenario == "every-kind") {
        CudaFixture cuda;
        auto* graph = CudaFixture::newGraph();
        addEveryKind(cuda, graph);
        auto* exec = CudaFixture::instantiate(graph, CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH);
        for (int launch = 0; launch < 3; ++launch)
            MUST(cuGraphLaunch(exec, cuda.stream));
        cuda.read();
    } else if (scenario == "join") {
        CudaFixture cuda;
        auto* graph = CudaFixture::newGraph();
        auto* older = cuda.addKernel(graph, 1, {}, 1);
        cuda.addKernel(graph, 1, {cuda.addKernel(graph, 1, {}, 2), older});
        CudaFixture::instantiate(graph);
    } else if (scenario == "update-results") {
        printUpdateResults();
    } else {
        Program(scenario).run();
    }
    return 0;
} catch (const std::exception& error) {
    std::puts(error.what());
    return 1;
}
