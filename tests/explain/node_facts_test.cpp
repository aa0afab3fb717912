#include "core/base/files.h"
#include "core/formats/dump.h"
#include "core/formats/open_file.h"
#include "core/model/labels.h"
#include "core/model/node_values.h"
#include "core/record/messages.h"
#include "tests/explain/cases.h"
#include "tests/support/checks.h"
#include "tests/viewing/traces.h"

namespace graphtune::test {
namespace {

Graph storedGraphOf(std::string_view node)
{
    const auto line = fmt::format(R"({{"type":"graph","graph":0,"content":{{"flags":0,"nodes":[{}]}}}})", node);
    return *std::get<GraphAdded>(decodeRecord(line)).content;
}

Graph dumpedCopy(std::uint64_t bytes)
{
    Progress progress;
    const auto node = fmt::format("\"graph_1_node_0\"[shape=\"trapezium\" label=\"0\nMEMCPY\n(DtoD,{})\n\"];", bytes);
    return readDump("digraph dot {\nsubgraph cluster_1 {\n" + node + "\n}\n}", progress).at(0);
}

Graph tracedCopy(std::uint64_t bytes)
{
    TraceText trace;
    trace.launch();
    trace.add(fmt::format(R"({{"ph": "X", "cat": "gpu_memcpy", "name": "Memcpy DtoD", "ts": 1000000010001, "dur": 1, )"
                          R"("args": {{"device": 0, "stream": 7, "correlation": 1, "bytes": {}}}}})",
                          bytes));
    const PrivateDirectory scratch;
    writeFile(scratch.path() / "trace", trace.text());
    Progress progress;
    return *openFile(scratch.path() / "trace", progress).graphs().at(0).graph;
}

Graph capturedCopy(std::uint64_t bytes)
{
    const Record record = GraphAdded{0, std::make_shared<Graph>(dumpedCopy(bytes))};
    return *std::get<GraphAdded>(decodeRecord(encode(record))).content;
}

TEST(NodeFacts, TheDiffTellsSizesApartThatAreShownAlike)
{
    for (const auto copyOf : {dumpedCopy, tracedCopy, capturedCopy}) {
        EXPECT_EQ(nodeDetail(copyOf(1'049'000).nodes.at(0)), "DtoD 1 MiB");
        EXPECT_THAT(explained(copyOf(1'049'000), copyOf(1'049'000)).diff.changes, IsEmpty());
        const auto changes = explained(copyOf(1'048'576), copyOf(1'049'000)).diff.changes;
        ASSERT_EQ(changes.size(), 1);
        EXPECT_EQ(changes[0].what, (FieldChange{"bytes", "1048576", "1049000"}));
    }
}

TEST(NodeFacts, AnOlderCapturesRoundedSizeIsShownAsBeforeAndIsNoDifference)
{
    for (const std::uint64_t bytes : {1000ULL, 1088ULL, 1'048'570ULL, 1'049'000ULL, 123'456'789ULL, 5ULL << 40}) {
        const auto detail = "DtoD " + formatBytes(bytes);
        const auto older = storedGraphOf(fmt::format(R"({{"kind":"memcpy","detail":"{}"}})", detail));
        EXPECT_EQ(nodeDetail(older.nodes.at(0)), detail);
        EXPECT_EQ(hasRoundedSize(older.nodes[0]), bytes >= 1024);
        EXPECT_THAT(explained(older, dumpedCopy(bytes)).diff.changes, IsEmpty()) << bytes;
        EXPECT_EQ(explained(older, dumpedCopy(bytes + bytes / 100)).diff.changes.size(), 1) << bytes;
    }
}

TEST(NodeFacts, OlderCapturesTextsBecomeFacts)
{
    const auto nodes = storedGraphOf(R"(
        {"kind":"memcpy","detail":"DtoD 1 MiB","peerCopy":{"from":"a","to":"b","bytes":1049000},"fields":[
         {"name":"Extent.Width","text":"524500"},{"name":"Extent.Height","text":"2"},{"name":"Extent.Depth","text":"1"}]},
        {"kind":"memset","detail":"8x4x1 pixels"}, {"kind":"mem-alloc","detail":"2 KiB"},
        {"kind":"batch-mem-op","detail":"3 operations"}, {"kind":"conditional","detail":"bodies unknown"},
        {"kind":"conditional","detail":"WHILE"}, {"kind":"child-graph","detail":"graph_2"}, {"detail":"d"},
        {"kind":"kernel","kernel":{"groupSizeHazard":"Its source uses local memory, so its results may depend on the size."},
         "fields":[{"name":"ID","text":"7"},{"name":"Shared bytes","text":"48"},{"name":"Global offset","text":"4, 0"},
                   {"name":"Source node","text":"graph 2, node 5"}]})")
                           .nodes;
    const std::vector<KindFacts> expected{
        CopyFacts{MemoryType::Device, MemoryType::Device, ByteCount{1'049'000}, {524'500, 2, 1}, {"a", "b"}},
        ImageFacts{{8, 4, 1}},
        AllocationFacts{{2048, true}},
        BatchFacts{3},
        ConditionalFacts{ConditionalType::Unseen},
        ConditionalFacts{ConditionalType::While},
        ChildGraphFacts{"graph_2"},
        OtherFacts{"d"},
        OtherFacts()};
    ASSERT_EQ(nodes.size(), expected.size());
    for (std::size_t at = 0; at < nodes.size(); ++at)
        EXPECT_TRUE(nodes[at].facts == expected[at]) << at;
    const auto& kernel = nodes.back();
    EXPECT_EQ(kernel.kernel.groupSizeHazard.cause, GroupSizeHazard::Cause::LocalMemory);
    EXPECT_EQ(kernel.kernel.summedSharedBytes, 48);
    EXPECT_EQ(kernel.kernel.globalOffset, (Value{4, 0}));
    EXPECT_EQ(kernel.source, (SourceNode{2, 5}));
    EXPECT_THAT(kernel.fields, ElementsAre(ListedField{"ID", "7", FieldRole::Identifier}));
}

} // namespace
} // namespace graphtune::test
