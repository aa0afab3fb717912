#include "core/explain/update_rules.h"
#include "core/model/labels.h"
#include "core/model/rules/edit_rules.h"
#include "core/model/rules/edit_spec.h"
#include "core/model/rules/occupancy.h"
#include "core/model/rules/variant_rules.h"
#include "core/search/knobs.h"
#include "tests/support/checks.h"

#include <rapidcheck.h>

namespace graphtune::test {
namespace {

Graph cudaGraph(const std::vector<std::string>& kernels = {"first", "second"})
{
    Graph graph;
    graph.flags = 0;
    graph.device = Device{"test", "test", "", 0, -5, 1 << 20, 4, true, true, true, true, {}};
    for (const auto& name : kernels) {
        auto& node = graph.nodes.emplace_back();
        node.kind = NodeKind::Kernel;
        node.name = name;
        node.kernel.grid = {48, 2, 1};
        node.kernel.maxResidentBlocks = 64;
        node.attributes = {{Attribute::Priority, {0}}, {Attribute::Cooperative, {0}}};
    }
    return graph;
}

Graph openClGraph()
{
    auto graph = cudaGraph({"stencil"});
    graph.backend = Backend::OpenCl;
    graph.device = Device{"test", "test", "", 0, 0, 0, 0, false, false, false, true, {1024, 64, 64}};
    graph.nodes[0].kernel.grid = {1024, 768};
    graph.nodes[0].kernel.maxGroupSize = 256;
    graph.nodes[0].attributes = {{Attribute::WorkGroupSize, {16, 16}}};
    return graph;
}

Edits edits(const Graph& graph, const std::string& text)
{
    return resolveEdits(graph, std::array{EditSpec::parse(text)});
}

TEST(Values, AreReadAsPeopleTypeThem)
{
    for (const auto* text : {"64x4", " 64 X 4 ", "64×4", "64,4", "64, 4"})
        EXPECT_EQ(parseValue(Attribute::WorkGroupSize, text), (Value{64, 4})) << text;
    for (const auto* text : {"", "x", "64x", "0x4", "-1", "1x2x3x4", "1.5", "99999999999999999999"})
        EXPECT_FALSE(parseValue(Attribute::WorkGroupSize, text)) << text;
    EXPECT_EQ(parseValue(Attribute::Carveout, "50 %"), Value{50});
    EXPECT_EQ(parseValue(Attribute::ClusterPolicy, "Spread"), Value{1});
    EXPECT_EQ(parseValue(Attribute::AccessWindow, "bytes=64, param=2"), (Value{2, 0, 64, 100}));
}

TEST(Values, EverySuggestionIsValidAndReadsBackAsItself)
{
    for (const auto& info : editTable()) {
        const auto graph = info.isOn(Backend::Cuda) ? cudaGraph() : openClGraph();
        const auto values = suggestedValues(graph, std::array<NodeId, 1>{0}, info.id);
        EXPECT_THAT(values, Not(IsEmpty())) << info.key;
        for (const auto& value : values) {
            EXPECT_EQ(parseValue(info.id, formatValue(info.id, value)), value);
            EXPECT_EQ(invalidReason(graph, {0, info.id}, value), "");
        }
    }
}

TEST(Values, AWorkGroupIsValidExactlyWhenItDividesAndFits)
{
    const auto graph = openClGraph();
    EXPECT_TRUE(rc::check([&] {
        const std::int64_t x = *rc::gen::element(1, 2, 3, 16, 48, 256, 512);
        const std::int64_t y = *rc::gen::element(1, 3, 5, 16, 64, 128);
        RC_ASSERT(invalidReason(graph, {0, Attribute::WorkGroupSize}, {x, y}).empty() ==
                  (1024 % x == 0 && 768 % y == 0 && y <= 64 && x * y <= 256));
    }));
}

TEST(Values, AnInvalidOneIsExplainedWithTheDevicesRange)
{
    auto graph = cudaGraph();
    const auto reason = [&](const char* text) { return errorOf([&] { edits(graph, text); }); };
    EXPECT_THAT(reason("0:priority=-6"), HasSubstr("from -5 (most urgent) to 0"));
    EXPECT_THAT(reason("0:cluster=5"), HasSubstr("5 does not divide the grid, which is 48 in x"));
    EXPECT_THAT(reason("0:cluster=8x2"), HasSubstr("at most 8"));
    EXPECT_THAT(reason("0:cooperative=on"), HasSubstr("All 96 blocks"));
    EXPECT_THAT(reason("0:window=param=0,bytes=2000000"), HasSubstr("1048576 bytes"));
    EXPECT_THAT(reason("0:window=bytes=64"), HasSubstr("param=0"));
    EXPECT_THAT(reason("0:work-group=8"), HasSubstr("CUDA kernels do not have it"));
    EXPECT_THAT(reason("0:priority=0"), HasSubstr("already have"));
    graph.nodes[0].kernel.requiredGroup = {2, 1, 1};
    EXPECT_THAT(reason("0:cluster=4"), HasSubstr("compiled for 2x1x1"));
    graph.device = Device();
    EXPECT_THAT(reason("0:cluster-policy=spread"), HasSubstr("no clusters"));
}

TEST(Specs, MatchNumbersRangesAndNames)
{
    const auto graph = cudaGraph({"_ZN4test7advanceEPjj", "blur_rows", "blur_columns", "compose"});
    const auto matches = [&](const char* nodes) {
        return EditSpec::parse(std::string(nodes) + ":priority=-1").matches(graph);
    };
    EXPECT_THAT(matches("blur_*"), ElementsAre(1, 2));
    EXPECT_THAT(matches("0,2-3"), ElementsAre(0, 2, 3));
    EXPECT_THAT(matches("test::advance*"), ElementsAre(0));
    EXPECT_THAT(matches("blur"), IsEmpty());
}

TEST(Risks, FollowTheKernelsAndEdgesOfTheGraph)
{
    const auto isRisky = [](const Graph& graph, const char* text) {
        return !risksOf(graph, edits(graph, text)).empty();
    };
    auto graph = cudaGraph();
    for (const auto* safe : {"0:priority=-1", "0:carveout=100", "0:cluster-policy=spread", "0:window=param=0,bytes=64"})
        EXPECT_FALSE(isRisky(graph, safe)) << safe;
    for (const auto* risky : {"0:carveout=50", "0:cluster=2", "0:sync-domain=remote"})
        EXPECT_TRUE(isRisky(graph, risky)) << risky;
    graph.edges.push_back({0, 1, EdgeKind::LaunchCompletion});
    EXPECT_TRUE(isRisky(graph, "0:priority=-1"));

    graph = cudaGraph({"gemm", ""});
    EXPECT_TRUE(isRisky(graph, "0:priority=-1"));
    EXPECT_TRUE(isRisky(graph, "1:carveout=100"));

    graph = cudaGraph({"gemm", "ncclDevKernel_AllReduce", "scan"});
    graph.nodes[2].attributes[Attribute::Cooperative] = {1};
    EXPECT_FALSE(isRisky(graph, "0:carveout=100"));
    for (const auto* risky : {"0:priority=-1", "1:carveout=100", "2:carveout=100", "2:cooperative=off"})
        EXPECT_TRUE(isRisky(graph, risky)) << risky;
}

TEST(Risks, CommunicationKernelsOfOtherLibrariesAreKnownByName)
{
    for (const auto* name :
         {"allreduce_fusion_kernel_oneshot_lamport", "allreduce_fusion_kernel_twoshot_sync", "rmsNormLamport",
          "moeA2ADispatchKernel", "multimem_all_reduce_kernel", "two_shot_all_reduce_kernel"})
        EXPECT_THAT(risksOf(cudaGraph({"gemm", name}), {{{0, Attribute::Priority}, {-1}}}), Not(IsEmpty())) << name;
    EXPECT_THAT(risksOf(cudaGraph({"reduce_kernel", "rms_norm"}), {{{0, Attribute::Priority}, {-1}}}), IsEmpty());
}

TEST(Risks, ACoupledStructureLeavesTheTunerOnlyWindows)
{
    auto plain = cudaGraph({"fork", "long", "short", "join"});
    plain.edges = {{0, 1}, {0, 2}, {1, 3}, {2, 3}};
    const auto attributesTried = [](const Graph& graph) {
        std::set<EditKind> tried;
        for (const auto& knob : knobsOf(graph, std::array{1.0, 9.0, 1.0, 1.0}, true))
            tried.insert(knob.kind);
        return tried;
    };
    EXPECT_EQ(attributesTried(plain).size(), 4);
    for (const auto kind : {NodeKind::BatchMemOp, NodeKind::SemaphoreWait, NodeKind::Kernel}) {
        auto graph = plain;
        graph.nodes[3].kind = kind;
        graph.sharesMemory = kind == NodeKind::Kernel;
        EXPECT_THAT(attributesTried(graph), ElementsAre(Attribute::AccessWindow));
    }
}

TEST(Risks, ACarveoutIsSafeExactlyWhenAsManyBlocksStayResident)
{
    if constexpr (GRAPHTUNE_WITH_CUDA == 0)
        GTEST_SKIP() << "This build has no occupancy calculator";
    EXPECT_TRUE(rc::check([] {
        auto graph = cudaGraph({"persistent_topk"});
        graph.device->multiprocessors = {132, 9, 0, 32, 2048, 1024, 65536, 65536, 228 << 10, 48 << 10, 227 << 10, 1024};
        auto& kernel = graph.nodes[0].kernel;
        kernel.block = {32 * *rc::gen::inRange(1, 33), 1, 1};
        kernel.registers = *rc::gen::inRange(16, 65);
        kernel.staticSharedBytes = 0;
        kernel.dynamicSharedBytes = *rc::gen::inRange(0, 100 << 10);
        const auto keepsBlocks = [&](const Edits& edited) {
            return occupancyOf(graph, edited, 0).value().blocksPerMultiprocessor >=
                   occupancyOf(graph, {}, 0).value().blocksPerMultiprocessor;
        };
        const Edits chosen{{{0, Attribute::Carveout}, {*rc::gen::inRange(0, 101)}}};
        RC_ASSERT(risksOf(graph, chosen).empty() == keepsBlocks(chosen));
        const auto knobs = knobsOf(graph, {}, false);
        RC_ASSERT(knobs.size() == 1U);
        for (std::size_t value = 0; value < knobs[0].values.size(); ++value)
            RC_ASSERT(keepsBlocks(editsOf(graph, knobs, {{0, value}})));
    }));
}

TEST(Results, AllNineCudaValuesHaveTheirOwnNameAndExplanation)
{
    std::set<std::string> texts;
    for (int code = 0; code <= 8; ++code) {
        EXPECT_THAT(resultName(Backend::Cuda, code), testing::StartsWith("CU_GRAPH_EXEC_UPDATE_"));
        texts.insert({resultName(Backend::Cuda, code), std::string(resultExplanation(Backend::Cuda, code))});
    }
    EXPECT_EQ(texts.size(), 18);
    EXPECT_EQ(resultName(Backend::Cuda, 9), "CUDA result 9");
}

TEST(Predictions, FollowTheDocumentedRules)
{
    auto graph = cudaGraph();
    const auto predict = [&](const char* text) { return predictOutcome(graph, edits(graph, text), false); };
    EXPECT_EQ(predict("1:priority=-1").result, UpdateResult());
    EXPECT_THAT(predict("1:priority=-1").routeNote, Because(Cause::PrioritiesAreOff));
    EXPECT_THAT(predict("1:cluster=2").routeNote, Says("without applying it"));
    EXPECT_EQ(predict("1:carveout=50").check, Check::Unconfirmed);
    graph.flags = cuda_flag::nodePriority;
    EXPECT_EQ(predict("1:priority=-1").result, (UpdateResult{8, 1}));
    graph.nodes[0].kind = NodeKind::MemAlloc;
    EXPECT_EQ(predict("1:carveout=50").route, Route::AtNextStart);
    graph = openClGraph();
    EXPECT_EQ(predict("0:work-group=64").route, Route::UpdatedInPlace);
}

TEST(Checks, TheWorstAttributeDecides)
{
    const auto graph = cudaGraph();
    const Edits both{{{0, Attribute::Carveout}, {50}}, {{0, Attribute::SyncDomain}, {1}}};
    const auto checkWith = [&](Reach syncDomain) {
        Outcome outcome;
        outcome.result = UpdateResult();
        chooseRoute(outcome, graph, {}, both,
                    {{{Attribute::Carveout, {0, Reach::Seen, Reach::Seen, ""}},
                      {Attribute::SyncDomain, {0, syncDomain, syncDomain, ""}}},
                     ""});
        return std::pair(outcome.route, outcome.check);
    };
    EXPECT_EQ(checkWith(Reach::Seen), std::pair(Route::UpdatedInPlace, Check::Confirmed));
    EXPECT_EQ(checkWith(Reach::Unknown), std::pair(Route::InstantiatedAfresh, Check::Unconfirmed));
    EXPECT_EQ(checkWith(Reach::Missed), std::pair(Route::InstantiatedAfresh, Check::NoEffect));
}

TEST(Titles, AreTheKernelsOwnName)
{
    const auto title = [](const std::string& symbol) { return nodeTitle(cudaGraph({symbol}).nodes[0]); };
    EXPECT_EQ(title("f"), "f");
    EXPECT_EQ(title("_ZN2ns4stepIiLi4EEEvPT_"), "step");
    EXPECT_EQ(title("_ZN12_GLOBAL__N_14tidyEv"), "tidy");
    EXPECT_EQ(title("_ZN2ns4longI" + std::string(5000, '?')), "long");
}

} // namespace
} // namespace graphtune::test
