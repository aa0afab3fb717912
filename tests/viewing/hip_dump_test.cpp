#include "core/model/labels.h"
#include "tests/viewing/helpers.h"

namespace graphtune::test {
namespace {

/// These are synthetic, in the forms that the writer in ROCm's source has.
Graph hipGraph(const std::string& root, const std::string& others = "")
{
    return *openedText("digraph dot {\nsubgraph cluster_0 {\nlabel=\"graph_0\"graph[style=\"dashed\"];\n" + root +
                       "}\n" + others + "}\n")
                .graphs()
                .at(0)
                .graph;
}

std::string hipNode(int id, const char* shape, const std::string& label, int graph = 0)
{
    return fmt::format("\n\"graph_{}_node_{}\"[style=\"bold\"shape=\"{}\"label=\"{}\"];\n", graph, id, shape, label);
}

std::string hipKernel(const std::string& launch)
{
    return "{\nKERNEL\n| {ID | 0 | " + launch +
           "}\n| {{node handle | func handle} | {0x10 | 0x20}}\n| {accessPolicyWindow | "
           "{base_ptr | num_bytes | hitRatio | hitProp | missProp} | {(nil) | 0 | 0.000000 | 0 | 0}}\n| {cooperative | "
           "0}\n| {priority | 0}\n}";
}

TEST(HipDump, ReadsThePlainForm)
{
    const auto graph = hipGraph(
        hipNode(0, "octagon", "0\n_Z4stepPf\n") + hipNode(1, "trapezium", "1\nMEMCPY\n(HtoD)") +
            hipNode(2, "invtrapezium", "2\nMEMSET\n(0,2048)") + hipNode(3, "rectangle", "3\ngraph_1") +
            hipNode(4, "rectangle", "4\nEXTERNAL_SEMAPHORE_WAIT") + "\"graph_0_node_0\" -> \"graph_0_node_3\"\n",
        "subgraph cluster_1 {" + hipNode(5, "rectangle", "5\nHOST", 1) + "}\n");
    std::vector<std::string> nodes;
    std::ranges::transform(graph.nodes, std::back_inserter(nodes),
                           [](const Node& node) { return nodeTitle(node) + "|" + nodeDetail(node); });
    EXPECT_EQ(graph.backend, Backend::Hip);
    EXPECT_THAT(nodes, ElementsAre("step|", "Copy|HtoD", "Fill|2 KiB", "Child graph|graph_1", "Semaphore wait|",
                                   "Host function|"));
    EXPECT_EQ(graph.edges, (std::vector<Edge>{{0, 3}}));
    EXPECT_EQ(graph.nodes[5].parent, 3);
}

TEST(HipDump, ReadsLaunchShapesAndNamesThatAreNotEscaped)
{
    const std::string name = "void apply<run()::{lambda(int)#1}, operator| >(run()::{lambda(i...";
    const auto graph = hipGraph(
        hipNode(0, "record", hipKernel(R"(_Z4stepPf\<\<\<(2,3,1),(64,1,1),128\>\>\>)") + "StreamId:1") +
        hipNode(1, "record",
                hipKernel(name + R"(\<\<\<(4,1,1),(32,1,1),(7,0,0),16\>\>\>)") +
                    "\nStreamId:0\nSignalIsRequired: true") +
        hipNode(2, "record", "{\nMEMSET\n| {{ID | elementSize | width | height | depth} | {2 | 4 | 64 | 2 | 2}}}"));
    EXPECT_EQ(nodeSubtitle(graph.nodes[0]), "2x3 blocks of 64");
    EXPECT_EQ(graph.nodes[0].kernel.dynamicSharedBytes, 128);
    EXPECT_THAT(graph.nodes[0].fields, Contains(ListedField{"StreamId", "1", FieldRole::Identifier}));
    EXPECT_EQ(graph.nodes[1].name, name);
    EXPECT_EQ(nodeTitle(graph.nodes[1]), "apply");
    EXPECT_EQ(graph.nodes[1].kernel.dynamicSharedBytes, 16);
    EXPECT_EQ(graph.nodes[1].attributes.at(Attribute::Priority), Value{0});
    EXPECT_THAT(graph.nodes[1].fields, Contains(ListedField{"remaining threads", "7x0x0"}));
    EXPECT_EQ(nodeDetail(graph.nodes[2]), "1 KiB");
}

TEST(HipDump, SegmentsAreNotChildGraphs)
{
    const auto segment = [](int id, int node, const char* name) {
        return fmt::format(
            "subgraph cluster_segment_{0} {{\nlabel=\"Segment {0}\\nStream: 0\";\nstyle=\"rounded,filled\";{1}}}\n", id,
            hipNode(node, "octagon", fmt::format("{}\n{}\n\nDeviceId:0", node, name)));
    };
    const auto graph =
        hipGraph(segment(0, 11, "second") + segment(1, 9, "first") + "\"graph_0_node_9\" -> \"graph_0_node_11\"\n");
    ASSERT_EQ(graph.nodes.size(), 2);
    EXPECT_EQ(graph.nodes[0].name, "first");
    EXPECT_EQ(graph.nodes[1].parent, std::nullopt);
    EXPECT_EQ(graph.edges, (std::vector<Edge>{{0, 1}}));
}

TEST(HipDump, TheMissingQuoteIsNamed)
{
    const auto broken = replaced(hipNode(0, "record", "0\nk\n"), "bold\"", "bold\n");
    for (const auto& nodes : {broken, broken + broken})
        EXPECT_THAT(errorOf([&] { hipGraph(nodes); }), HasSubstr("hipGraphDebugDotFlagsVerbose"));
    EXPECT_EQ(openedFile(GRAPHTUNE_SOURCE "/tests/data/kinds.dot").graphs()[0].graph->backend, Backend::Cuda);
}

} // namespace
} // namespace graphtune::test
