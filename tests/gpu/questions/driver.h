#pragma once

#include "core/drivers/library.h"

#include <cuda.h>

#include <array>
#include <functional>

// Functions are looked up at each call, so that a driver which lacks one leaves only that question unanswered.
#define CU_QUOTE(name) #name
#define CU_TRY(name, ...) ::graphtune::questions::driver().get<decltype(name)>(CU_QUOTE(name))(__VA_ARGS__)
#define CU_MUST(name, ...) ::graphtune::questions::require(CU_TRY(name, __VA_ARGS__), #name)

namespace graphtune {
extern const char* const kernelsPtx;
extern const char* const programmaticPtx;
} // namespace graphtune

namespace graphtune::questions {

const Library& driver();
std::string resultName(CUresult result);
/// Throws Error unless it is a success.
void require(CUresult result, const char* function);

/// Makes the first device's primary context current.
void useFirstDevice();
CUstream newStream(unsigned flags = CU_STREAM_NON_BLOCKING);
CUevent newEvent();
CUgraph newGraph();
CUgraphExec instantiate(CUgraph graph, unsigned long long flags = 0);
/// Filled with that word by the time it returns.
CUdeviceptr allocate(std::size_t bytes, unsigned word = 0);
std::vector<CUgraphNode> nodesOf(CUgraph graph);
std::string nodeKind(CUgraphNode node);

/// What `ask` returns, or why the question is unanswered.
std::string answerOf(const std::function<std::string()>& ask);
/// Prints at once, so that a later crash loses nothing.
void say(std::string_view question, std::string_view answer);

/// One of our kernels, in the current context.
class Kernel {
public:
    static constexpr unsigned blockSize = 256;

    explicit Kernel(const char* name, const char* ptx = kernelsPtx);

    static unsigned blocksFor(std::size_t threads) { return (threads + blockSize - 1) / blockSize; }

    CUresult launch(CUstream stream, unsigned blocks, auto... arguments) const
    {
        std::array<void*, sizeof...(arguments) + 1> pointers{&arguments...};
        const CUlaunchConfig config{blocks, 1, 1, blockSize, 1, 1, 0, stream, nullptr, 0};
        return CU_TRY(cuLaunchKernelEx, &config, m_function, pointers.data(), nullptr);
    }

    CUgraphNode addTo(CUgraph graph, unsigned blocks, auto... arguments) const
    {
        std::array<void*, sizeof...(arguments) + 1> pointers{&arguments...};
        const CUDA_KERNEL_NODE_PARAMS parameters{m_function, blocks,          1,       1,       blockSize, 1, 1,
                                                 0,          pointers.data(), nullptr, nullptr, nullptr};
        CUgraphNode node = nullptr;
        CU_MUST(cuGraphAddKernelNode, &node, graph, nullptr, 0, &parameters);
        return node;
    }

private:
    CUfunction m_function = nullptr;
};

} // namespace graphtune::questions
