#include "core/topology/diagram/diagram.h"
#include "core/topology/findings.h"
#include "tests/support/checks.h"
#include "tests/unit/topologies.h"

#include <rapidcheck.h>

#include <random>

namespace graphtune::test {
namespace {

Topology randomMachine(unsigned seed, std::size_t count)
{
    const std::array cells{"NV1", "NV2", "PIX", "PXB", "PHB", "NODE", "SYS"};
    return topologyOf({smiMatrix(count, [&](std::size_t a, std::size_t b) {
        // Neighbours are often alike, as on real machines.
        const auto unit = 1 + seed % 3;
        return cells.at(std::minstd_rand(seed + a / unit * 1000 + b / unit * 7)() / 7 % (2 + seed / 3 % 6));
    })});
}

TEST(BestGpus, EqualsABruteForceSearch)
{
    EXPECT_TRUE(rc::check([](unsigned seed) {
        const auto topology = randomMachine(seed, 2 + seed % 9);
        for (std::size_t count = 1; count <= topology.gpus.size(); ++count)
            RC_ASSERT(bestGpus(topology, count).gpus == bruteForceBest(topology, count));
    }));
}

TEST(BestGpus, IsProvenOnALargeFabricAndStaysOnOneNumaNode)
{
    const auto topology = topologyOf({smiMatrix(72, [](std::size_t a, auto) { return a == 3 ? "NV12" : "NV18"; })});
    const auto choice = bestGpus(topology, 36);
    EXPECT_TRUE(choice.proven);
    EXPECT_EQ(choice.gpus.front(), 36);
    EXPECT_THAT(choice.commandLine, testing::EndsWith("70,71 taskset -c 8-15"));
}

TEST(BestGpus, SaysWhenItsSearchWasCutOff)
{
    const auto choice = bestGpus(randomMachine(15, 72), 30);
    EXPECT_EQ(choice.gpus.size(), 30);
    EXPECT_EQ(choice.reason.contains("cut off"), !choice.proven);
}

TEST(TopologyFindings, JudgeMeasurementsAndLeaveAHealthyMachineAlone)
{
    auto topology = topologyOf({smiMatrix(2, [](auto...) { return "PIX"; })});
    const auto idsWith = [&](double there, double back) {
        topology.connections[{0, 1}].metrics = {{Metric::OneWay, there}, {Metric::OneWayNoP2p, std::min(back, 10.0)}};
        topology.connections[{1, 0}].metrics = {{Metric::OneWay, back}};
        std::vector<std::string> ids;
        std::ranges::transform(findingsOf(topology), std::back_inserter(ids), &TopologyFinding::id);
        return ids;
    };
    EXPECT_THAT(idsWith(24, 25), IsEmpty());
    EXPECT_THAT(idsWith(12, 25), ElementsAre("asymmetric"));
    EXPECT_THAT(idsWith(5, 25), ElementsAre("p2p-slower", "asymmetric"));
    EXPECT_THAT(idsWith(0.8, 0.8), ElementsAre("slow-link"));
}

TEST(TopologyComparison, NamesWhatDiffersAndNothingElse)
{
    const auto host =
        topologyOf({smiMatrix(4, [](std::size_t a, std::size_t b) { return a / 2 == b / 2 ? "NV4" : "SYS"; })});
    const auto guest = topologyOf({smiMatrix(4, [](std::size_t a, std::size_t b) {
        return b == 1 ? "NV4" : a == 2 ? "PHB" : "SYS";
    })});
    EXPECT_THAT(compareTopologies(host, host), IsEmpty());
    EXPECT_THAT(compareTopologies(host, guest), ElementsAre("Links: GPU2 → GPU3 from NV4 to PHB."));
}

TEST(TopologyDiagram, ShowsEveryGpuInsideThePictureWithNoBoxesOverlapping)
{
    EXPECT_TRUE(rc::check([](unsigned seed) {
        const auto topology = randomMachine(seed, 1 + seed % 20);
        const auto diagram = drawTopology(topology);
        std::set<std::size_t> drawn;
        for (const auto& shape : diagram.shapes) {
            const auto& a = shape.box;
            RC_ASSERT(a.corner.x > -1 && a.corner.y > -1 && a.corner.x + a.size.width < diagram.size.width + 1 &&
                      a.bottom().y < diagram.size.height + 1);
            if (!shape.part || shape.part->kind != Part::Kind::Gpu)
                continue;
            drawn.insert(shape.part->index);
            for (const auto& other : diagram.shapes)
                RC_ASSERT(&other == &shape || other.isFrame ||
                          std::abs(a.top().x - other.box.top().x) >= (a.size.width + other.box.size.width) / 2 ||
                          a.top().y >= other.box.bottom().y || other.box.top().y >= a.bottom().y);
        }
        RC_ASSERT(drawn.size() == topology.gpus.size());
    }));
}

TEST(TopologyDiagram, MarksCopiesOnTheirRouteOnlyAndKeepsNamesAsText)
{
    auto topology = topologyOf({smiMatrix(4, [](std::size_t a, std::size_t b) {
        return b == 1 ? "NV4" : a == 2 ? "PIX" : "SYS";
    })});
    const auto markedWith = [&](GpuPair pair) {
        std::multiset<Ink> inks;
        for (const auto& stroke : drawTopology(topology, {{pair, 2048}}).strokes)
            if (stroke.isMarked && stroke.label == "2 KiB")
                inks.insert(stroke.ink);
        return inks;
    };
    EXPECT_THAT(markedWith({1, 0}), ElementsAre(Ink::NvLink));
    EXPECT_THAT(markedWith({2, 3}), ElementsAre(Ink::Pcie, Ink::Pcie));
    EXPECT_EQ(markedWith({0, 3}).size(), 4);
    topology.nics.push_back({"<a>&", {}, {}, {}});
    EXPECT_THAT(toSvg(drawTopology(topology)), HasSubstr("&lt;a&gt;&amp;"));
}

} // namespace
} // namespace graphtune::test
