// The predicted results of updates against a driver's, on the random cases of the diff's property tests.

#include "tests/explain/cases.h"
#include "tests/programs/cuda_fixture.h"

#include <gtest/gtest.h>

namespace graphtune::test {
namespace {

class PredictionContract : public testing::Test, public CudaFixture {
protected:
    static constexpr unsigned caseCount = 1000;

    void expectAsPredicted(const RandomCase& random, const Prediction& prediction)
    {
        std::vector<CUgraphNode> handles;
        auto* old = build(random.old, std::nullopt, handles);
        auto* fresh = build(random.fresh, std::nullopt, handles);
        auto* exec = instantiate(old, *random.old.flags);
        CUgraphExecUpdateResultInfo info{};
        cuGraphExecUpdate(exec, fresh, &info);
        const auto predicted = *prediction.result();
        EXPECT_EQ(info.result, predicted.code);
        EXPECT_EQ(info.errorNode, predicted.errorNode ? handles[*predicted.errorNode] : nullptr);
        MUST(cuGraphExecDestroy(exec));
        MUST(cuGraphDestroy(old));
        MUST(cuGraphDestroy(fresh));
    }

    /// Returns how many of the cases had each predicted result.
    std::map<int, int> checkCases(bool reordered, const std::function<bool(int)>& wanted)
    {
        std::map<int, int> counts;
        for (unsigned seed = 0; seed < caseCount; ++seed) {
            SCOPED_TRACE(seed);
            RandomCase random(seed, 2 + seed % 30, 3);
            if (!reordered || seed % 4 == 0)
                random.change();
            if (reordered)
                random.reorder();
            const auto prediction =
                predictUpdate(Backend::Cuda, IndexedGraph(random.old), IndexedGraph(random.fresh), false);
            if (wanted(prediction.result()->code)) {
                expectAsPredicted(random, prediction);
                ++counts[prediction.result()->code];
            }
        }
        return counts;
    }

private:
    CUgraph build(const graphtune::Graph& graph, Holder holder, std::vector<CUgraphNode>& handles)
    {
        handles.resize(graph.nodes.size());
        auto* built = newGraph();
        for (NodeId id = 0; id < graph.nodes.size(); ++id) {
            const auto& node = graph.nodes[id];
            if (node.parent != holder)
                continue;
            std::vector<CUgraphNode> after;
            for (const auto& edge : graph.edges)
                if (edge.to == id)
                    after.push_back(handles[edge.from]);
            auto parameters = parametersOf(node);
            if (node.kind == NodeKind::ChildGraph)
                parameters.graph.graph = build(graph, id, handles);
            handles[id] = made<CUgraphNode>(cuGraphAddNode, built, after.data(), nullptr, after.size(), &parameters);
            if (node.kind == NodeKind::ChildGraph)
                findClones(graph, id, handles);
            if (node.kind == NodeKind::Kernel) {
                set(handles[id], CU_LAUNCH_ATTRIBUTE_PRIORITY, node.attributes.at(Attribute::Priority)[0]);
                set(handles[id], CU_LAUNCH_ATTRIBUTE_COOPERATIVE, node.attributes.at(Attribute::Cooperative)[0]);
            }
        }
        return built;
    }

    /// A child graph is cloned into its parent.
    static void findClones(const graphtune::Graph& graph, NodeId holder, std::vector<CUgraphNode>& handles)
    {
        CUgraph clone = nullptr;
        MUST(cuGraphChildGraphNodeGetGraph(handles[holder], &clone));
        std::vector<CUgraphNode> listed(graph.nodes.size());
        auto count = listed.size();
        MUST(cuGraphGetNodes(clone, listed.data(), &count));
        for (NodeId id = 0, at = 0; id < graph.nodes.size(); ++id)
            if (graph.nodes[id].parent == holder)
                handles[id] = listed[at++];
    }

    CUgraphNodeParams parametersOf(const graphtune::Node& node)
    {
        auto parameters =
            ofType(node.kind == NodeKind::ChildGraph ? CU_GRAPH_NODE_TYPE_GRAPH : CU_GRAPH_NODE_TYPE_EMPTY);
        if (node.kind == NodeKind::Kernel) {
            // Few enough blocks for a cooperative launch on any GPU.
            const auto blocks = static_cast<unsigned>(node.kernel.grid[0] / 256);
            parameters.type = CU_GRAPH_NODE_TYPE_KERNEL;
            parameters.kernel = {kernel,  blocks,  1,      1, 32, 1, 1, 0, launchWith(1).kernelParams,
                                 nullptr, nullptr, nullptr};
        } else if (node.kind == NodeKind::Memset) {
            const auto rows = static_cast<std::size_t>(*node.as<FillFacts>().height);
            parameters.type = CU_GRAPH_NODE_TYPE_MEMSET;
            parameters.memset = {state + 1024, 256, 0, 4, 16, rows, context};
        } else if (node.kind == NodeKind::Memcpy) {
            parameters.type = CU_GRAPH_NODE_TYPE_MEMCPY;
            parameters.memcpy.copyCtx = context;
            auto& copy = parameters.memcpy.copyParams;
            copy.srcMemoryType =
                node.as<CopyFacts>().from == MemoryType::Host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
            copy.srcHost = m_hostBuffer.data();
            copy.srcDevice = state + 1024;
            copy.dstMemoryType = CU_MEMORYTYPE_DEVICE;
            copy.dstDevice = state + 4096;
            copy.WidthInBytes = 64;
            copy.Height = static_cast<std::size_t>(node.as<CopyFacts>().extent.at(1));
            copy.Depth = 1;
            copy.srcPitch = copy.dstPitch = 64;
        }
        return parameters;
    }

    std::array<char, 64> m_hostBuffer{};
};

TEST_F(PredictionContract, ChangesOfStructureAndAttributes)
{
    auto counts = checkCases(false, [](int code) { return code != cuda_update::parametersChanged; });
    for (const int code : {cuda_update::success, cuda_update::topologyChanged, cuda_update::nodeTypeChanged,
                           cuda_update::attributesChanged})
        EXPECT_GT(counts[code], 5) << code;
}

TEST_F(PredictionContract, ChangesOfCopiesAndFills)
{
    EXPECT_FALSE(checkCases(false, [](int code) { return code == cuda_update::parametersChanged; }).empty());
}

TEST_F(PredictionContract, TheSameGraphInAnotherOrder)
{
    auto counts = checkCases(true, [](int) { return true; });
    EXPECT_GT(counts[cuda_update::success], 5);
    EXPECT_GT(counts[cuda_update::topologyChanged], 5);
}

} // namespace
} // namespace graphtune::test
