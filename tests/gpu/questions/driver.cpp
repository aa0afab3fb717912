#include "tests/gpu/questions/driver.h"

namespace graphtune::questions {

const Library& driver()
{
    static const Library library({"libcuda.so.1"});
    if (!library)
        throw Error("No NVIDIA driver is installed.");
    return library;
}

std::string resultName(CUresult result)
{
    const char* name = nullptr;
    CU_TRY(cuGetErrorName, result, &name);
    constexpr std::string_view prefix = "CUDA_ERROR_";
    const std::string_view text = name ? name : "error";
    return result == CUDA_SUCCESS ? "success"
                                  : fmt::format("{} ({})", text.substr(text.starts_with(prefix) ? prefix.size() : 0),
                                                static_cast<int>(result));
}

void require(CUresult result, const char* function)
{
    if (result != CUDA_SUCCESS)
        throw Error("{} returned {}.", function, resultName(result));
}

void useFirstDevice()
{
    CUcontext context = nullptr;
    CU_MUST(cuInit, 0);
    CU_MUST(cuDevicePrimaryCtxRetain, &context, 0);
    CU_MUST(cuCtxSetCurrent, context);
}

CUstream newStream(unsigned flags)
{
    CUstream stream = nullptr;
    CU_MUST(cuStreamCreate, &stream, flags);
    return stream;
}

CUevent newEvent()
{
    CUevent event = nullptr;
    CU_MUST(cuEventCreate, &event, CU_EVENT_DEFAULT);
    return event;
}

CUgraph newGraph()
{
    CUgraph graph = nullptr;
    CU_MUST(cuGraphCreate, &graph, 0);
    return graph;
}

CUgraphExec instantiate(CUgraph graph, unsigned long long flags)
{
    CUgraphExec exec = nullptr;
    CU_MUST(cuGraphInstantiateWithFlags, &exec, graph, flags);
    return exec;
}

CUdeviceptr allocate(std::size_t bytes, unsigned word)
{
    CUdeviceptr memory = 0;
    CU_MUST(cuMemAlloc, &memory, bytes);
    CU_MUST(cuMemsetD32Async, memory, word, bytes / sizeof word, nullptr);
    CU_MUST(cuStreamSynchronize, nullptr);
    return memory;
}

std::vector<CUgraphNode> nodesOf(CUgraph graph)
{
    std::size_t count = 0;
    CU_MUST(cuGraphGetNodes, graph, nullptr, &count);
    std::vector<CUgraphNode> nodes(count);
    if (count > 0)
        CU_MUST(cuGraphGetNodes, graph, nodes.data(), &count);
    return nodes;
}

std::string nodeKind(CUgraphNode node)
{
    CUgraphNodeType type{};
    CU_MUST(cuGraphNodeGetType, node, &type);
    constexpr std::array names{"kernel", "copy", "fill", "host", "child graph", "empty", "event wait", "event record"};
    const auto index = static_cast<std::size_t>(type);
    return index < names.size() ? names[index] : fmt::format("type {}", index);
}

std::string answerOf(const std::function<std::string()>& ask)
{
    try {
        return ask();
    } catch (const Error& error) {
        return fmt::format("unanswered: {}", error.what());
    }
}

void say(std::string_view question, std::string_view answer)
{
    fmt::print("{}: {}\n", question, answer);
    std::fflush(stdout);
}

Kernel::Kernel(const char* name, const char* ptx)
{
    CUmodule module = nullptr;
    CU_MUST(cuModuleLoadData, &module, ptx);
    CU_MUST(cuModuleGetFunction, &m_function, module, name);
}

} // namespace graphtune::questions
