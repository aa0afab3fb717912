// What Graphtune assumes of the CUDA driver. The same tests run on the stand-in and on a real GPU; where they
// differ, the stand-in is wrong.

#include "tests/programs/cuda_fixture.h"

#include <gtest/gtest.h>

namespace graphtune {
extern const char* const probePtx;
}

namespace {

class DriverContract : public testing::Test, public CudaFixture {
protected:
    struct Chain {
        CUgraph graph;
        CUgraphNode last;
    };

    Chain chain(unsigned lastStep = 2)
    {
        auto* graph = newGraph();
        return {graph, addKernel(graph, lastStep, {addKernel(graph, 1)})};
    }

    static CUgraphExecUpdateResultInfo update(CUgraphExec exec, CUgraph graph)
    {
        CUgraphExecUpdateResultInfo info{};
        const auto status = cuGraphExecUpdate(exec, graph, &info);
        EXPECT_EQ(status,
                  info.result == CU_GRAPH_EXEC_UPDATE_SUCCESS ? CUDA_SUCCESS : CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
        return info;
    }

    void expectRefused(CUlaunchAttributeID attribute, int value, unsigned long long flags)
    {
        const auto edited = chain();
        set(edited.last, attribute, value);
        const auto info = update(instantiate(chain().graph, flags), edited.graph);
        EXPECT_EQ(info.result, CU_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED);
        EXPECT_EQ(info.errorNode, edited.last);
    }
};

TEST_F(DriverContract, AnUpdateCarriesArguments)
{
    auto* exec = instantiate(chain().graph);
    EXPECT_EQ(update(exec, chain(5).graph).result, CU_GRAPH_EXEC_UPDATE_SUCCESS);
    MUST(cuGraphLaunch(exec, stream));
    EXPECT_EQ(read(), 1 * 3 + 5);
}

TEST_F(DriverContract, AChangeThatIsUploadedOutlastsItsNodesDisabling)
{
    const auto source = chain();
    auto* exec = instantiate(source.graph);
    launch(exec, stream);
    setStep(exec, source.last, 7, 0);
    MUST(cuGraphUpload(exec, newStream()));
    for (const bool enabled : {false, true}) {
        setEnabled(exec, source.last, enabled);
        launch(exec, stream);
    }
    EXPECT_EQ(read(), ((5 * 3 + 1) * 3 + 1) * 3 + 7);
}

TEST_F(DriverContract, ADeviceUpdatableNodeFailsAnUpdateWithoutAResult)
{
    const auto edited = chain();
    set(edited.last, CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE, 1);
    CUgraphExecUpdateResultInfo info{};
    EXPECT_EQ(cuGraphExecUpdate(instantiate(chain().graph), edited.graph, &info), CUDA_ERROR_NOT_SUPPORTED);
    EXPECT_EQ(info.result, CU_GRAPH_EXEC_UPDATE_SUCCESS);
}

TEST_F(DriverContract, AnotherKindOfEdgeIsATopologyChange)
{
    auto* graph = newGraph();
    auto* first = addKernel(graph, 1);
    auto* second = addKernel(graph, 2);
    const CUgraphEdgeData data{CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC, 0, CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC, {}};
    MUST(cuGraphAddDependencies(graph, &first, &second, &data, 1));
    const auto info = update(instantiate(chain().graph), graph);
    EXPECT_EQ(info.result, CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED);
    EXPECT_EQ(info.errorNode, second);
}

TEST_F(DriverContract, OnlyANodesOwnListHasTheOrderOfItsDependencies)
{
    auto* graph = newGraph();
    const std::vector created{addKernel(graph, 1), addKernel(graph, 2)};
    const std::vector given{created[1], created[0]};
    auto* join = addKernel(graph, 3, given);
    std::vector<CUgraphNode> from(2);
    std::vector<CUgraphNode> to(2);
    std::array<CUgraphEdgeData, 2> data{};
    auto count = from.size();
    MUST(cuGraphGetEdges(graph, from.data(), to.data(), data.data(), &count));
    EXPECT_EQ(from, created);
    MUST(cuGraphNodeGetDependencies(join, from.data(), data.data(), &count));
    EXPECT_EQ(from, given);
}

TEST_F(DriverContract, TheBranchWithTheOldestNodeStartsFirstWhateverTheOrderOfEdges)
{
    auto* graph = newGraph();
    auto* fork = addKernel(graph, 1, {}, 3);
    // Each takes the whole device many times over, and sums up the turns that its blocks get.
    kernel = made<CUfunction>(cuModuleGetFunction, made<CUmodule>(cuModuleLoadData, graphtune::probePtx), "take_turn");
    blocks = 20'000;
    auto* older = addKernel(graph, 1);
    for (auto* branch : {addKernel(graph, 2), older})
        MUST(cuGraphAddDependencies(graph, &fork, &branch, nullptr, 1));
    launch(instantiate(graph), stream);
    EXPECT_LT(read(1), read(2));
}

TEST_F(DriverContract, AnotherNodeCountIsATopologyChangeWithNoNode)
{
    const auto longer = chain();
    addKernel(longer.graph, 3, {longer.last});
    const auto info = update(instantiate(chain().graph), longer.graph);
    EXPECT_EQ(info.result, CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED);
    EXPECT_EQ(info.errorNode, nullptr);
}

TEST_F(DriverContract, AnotherKindNamesTheNodeOfTheNewGraph)
{
    auto* graph = newGraph();
    auto fill = ofType(CU_GRAPH_NODE_TYPE_MEMSET);
    fill.memset = {state, 0, 0, 4, 1, 1, context};
    auto* node = add(graph, fill, addKernel(graph, 1));
    const auto info = update(instantiate(chain().graph), graph);
    EXPECT_EQ(info.result, CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED);
    EXPECT_EQ(info.errorNode, node);
}

TEST_F(DriverContract, APriorityChangeIsRefusedWithNodePriorities)
{
    expectRefused(CU_LAUNCH_ATTRIBUTE_PRIORITY, -1, CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY);
}

TEST_F(DriverContract, APriorityChangeIsAcceptedWithoutThem)
{
    const auto edited = chain();
    set(edited.last, CU_LAUNCH_ATTRIBUTE_PRIORITY, -1);
    EXPECT_EQ(update(instantiate(chain().graph), edited.graph).result, CU_GRAPH_EXEC_UPDATE_SUCCESS);
}

TEST_F(DriverContract, ACooperativeChangeIsRefused)
{
    expectRefused(CU_LAUNCH_ATTRIBUTE_COOPERATIVE, 1, 0);
}

TEST_F(DriverContract, AKernelNodeTakesACarveout)
{
    auto* node = chain().last;
    set(node, CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, 50);
    CUlaunchAttributeValue value{};
    MUST(cuGraphKernelNodeGetAttribute(node, CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, &value));
    EXPECT_EQ(value.sharedMemCarveout, 50);
}

TEST_F(DriverContract, ACloneKeepsAttributesAndOutlivesItsSource)
{
    const auto source = chain();
    set(source.last, CU_LAUNCH_ATTRIBUTE_PRIORITY, -1);
    auto* clone = made<CUgraph>(cuGraphClone, source.graph);
    auto* twin = made<CUgraphNode>(cuGraphNodeFindInClone, source.last, clone);
    MUST(cuGraphDestroy(source.graph));
    CUlaunchAttributeValue value{};
    MUST(cuGraphKernelNodeGetAttribute(twin, CU_LAUNCH_ATTRIBUTE_PRIORITY, &value));
    EXPECT_EQ(value.priority, -1);
    MUST(cuGraphLaunch(instantiate(clone), stream));
    EXPECT_EQ(read(), 1 * 3 + 2);
}

TEST_F(DriverContract, AGraphWithAnAllocationCannotBeCloned)
{
    auto* graph = newGraph();
    auto parameters = allocation();
    add(graph, parameters);
    CUgraph clone = nullptr;
    EXPECT_NE(cuGraphClone(&clone, graph), CUDA_SUCCESS);
}

TEST_F(DriverContract, ChangingAnExecLeavesItsGraphAsItWas)
{
    const auto source = chain();
    const auto launch = launchWith(9);
    MUST(cuGraphExecKernelNodeSetParams(instantiate(source.graph), source.last, &launch));
    MUST(cuGraphLaunch(instantiate(source.graph), stream));
    EXPECT_EQ(read(), 1 * 3 + 2);
}

} // namespace
