// Chains of our own kernels.

#include "tests/gpu/questions/questions.h"
#include "tests/gpu/questions/replayer.h"

namespace graphtune::questions {
namespace {

constexpr std::size_t chainLength = 200;

std::string compareEdges(unsigned blocks, unsigned char port, bool triggersEarly)
{
    const Kernel mirror("mirror", programmaticPtx);
    const unsigned words = blocks * Kernel::blockSize, bytes = words * sizeof(unsigned);
    const std::array buffers{allocate(bytes, 1), allocate(bytes, 2)};
    const auto chain = [&](const CUgraphEdgeData& data, unsigned early) {
        Shape shape(newGraph());
        for (std::size_t step = 0; step <= chainLength; ++step)
            shape.append(mirror.addTo(shape.graph, blocks, buffers[step % 2], buffers[1 - step % 2], words - 1, early),
                         data);
        return shape.graph;
    };
    Replayer replayer(chain({}, 0), 0, {{buffers[0], buffers[0] + bytes}, {buffers[1], buffers[1] + bytes}});
    return replayer.compare(chain({port, 0, CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC, {}}, triggersEarly ? 1 : 0),
                            chainLength);
}

} // namespace

void askAboutProgrammaticEdges()
{
    useFirstDevice();
    for (const unsigned blocks : {2, 128, 4096}) {
        const auto ask = [&](const char* how, unsigned char port, bool triggersEarly) {
            say(fmt::format("A programmatic edge between kernels of {} blocks, {}", blocks, how),
                answerOf([&] { return compareEdges(blocks, port, triggersEarly); }));
        };
        ask("with no trigger", CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC, false);
        ask("with a trigger at entry", CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC, true);
        ask("from the launch-order port", CU_GRAPH_KERNEL_NODE_PORT_LAUNCH_ORDER, false);
    }
}

/// It has a place for every edit, and all of its buffers are known, so it checks the experiments themselves.
void askAboutOurOwnChain()
{
    constexpr unsigned layers = 16, bytes = 1024, weightBytes = 2 << 20;
    useFirstDevice();
    CUcontext context = nullptr;
    CU_MUST(cuCtxGetCurrent, &context);
    const Kernel copy("copy"), checksum("checksum");
    Shape shape(newGraph());
    auto input = allocate(bytes, 1);
    for (unsigned layer = 1; layer <= layers; ++layer) {
        const auto weights = allocate(weightBytes, layer), sums = allocate(bytes), output = allocate(bytes);
        const CUDA_MEMSET_NODE_PARAMS parameters{sums, 0, layer, 2, bytes / 2, 1};
        CUgraphNode fill = nullptr;
        CU_MUST(cuGraphAddMemsetNode, &fill, shape.graph, nullptr, 0, &parameters, context);
        shape.append(fill);
        shape.append(checksum.addTo(shape.graph, 64, sums, weights, weights + weightBytes - 4));
        shape.append(checksum.addTo(shape.graph, 1, sums, input, input + bytes - 4));
        shape.append(copy.addTo(shape.graph, Kernel::blocksFor(bytes), output, sums, bytes));
        input = output;
    }
    askAboutChain(shape.graph, 0, {});
}

} // namespace graphtune::questions
