// Every text here is synthetic, in the form that its tool prints.

#include "core/base/files.h"
#include "core/protocol/messages.h"
#include "core/topology/routes.h"
#include "tests/support/checks.h"
#include "tests/unit/topologies.h"

#include <rapidcheck.h>

namespace graphtune::test {
namespace {

constexpr const char* smi = "\tGPU0\tGPU1\tGPU2\tNIC0\tCPU Affinity\tNUMA Affinity\tGPU NUMA ID\n"
                            "GPU0\t X \tNV12\tSOC\tPXB\t0-3,8-11\t0\t\tN/A\n"
                            "GPU1\tNV12\t X \tSOC\tPIX\t0-3,8-11\t0\t\tN/A\n"
                            "GPU2\tSOC\tSOC\t X \tSOC\t\t\t\tN/A\n"
                            "NIC0\tPXB\tPIX\tSOC\t X \n\nNIC Legend:\n\n  NIC0: rdma7\n";

constexpr const char* p2pTest =
    "Device: 0, Fast Card, pciBusID: b3, pciDeviceID: 0, pciDomainID:0\n"
    "Device: 1, Slow Card, pciBusID: 4, pciDeviceID: 0, pciDomainID:0\n"
    "Device: 2, Slow Card, pciBusID: 5, pciDeviceID: 0, pciDomainID:0\n"
    "P2P Connectivity Matrix\n D\\D 0 1 2\n 0 1 0 0\n 1 0 1 1\n 2 0 1 1\n"
    "Unidirectional P2P=Enabled Bandwidth (P2P Writes) Matrix (GB/s)\n D\\D 0 1 2\n"
    " 0 1500.00 6.00 6.00\n 1 6.00 900.00 200.00\n 2 6.00 190.00 900.00\n"
    "P2P=Enabled Latency (P2P Writes) Matrix (us)\n GPU 0 1 2\n 0 1 9 9\n 1 9 1 2.5\n 2 9 2.5 1\n"
    " CPU 0 1 2\n 0 7 7 7\n 1 7 7 7\n 2 7 7 7\n";

constexpr const char* rocmSmi =
    "== ROCm System Management Interface ==\n== Weight between two GPUs ==\n GPU0 GPU1 GPU2\n"
    "GPU0 0 15 30\nGPU1 15 0 15\nGPU2 30 15 0\n== Hops between two GPUs ==\n GPU0 GPU1 GPU2\n"
    "GPU0 0 1 1\nGPU1 1 0 1\nGPU2 1 1 0\n== Link Type between two GPUs ==\n GPU0 GPU1 GPU2\n"
    "GPU0 0 XGMI XGMI\nGPU1 XGMI 0 XGMI\nGPU2 XGMI XGMI 0\n"
    "GPU[2]\t\t: (Topology) Numa Node: 3\n== End of ROCm SMI Log ==\n";

constexpr const char* nvbandwidth =
    "Device 0: Card (00000000:04:00)\nDevice 1: Card (00000000:05:00)\n"
    "Running device_to_device_memcpy_write_ce.\nmemcpy CE GPU(row) <- GPU(column) bandwidth (GB/s)\n"
    " 0 1\n 0 N/A 30.0\n 1 40.0 N/A\nSUM device_to_device_memcpy_write_ce 70.0\n"
    "Running device_to_host_memcpy_ce.\nmemcpy CE CPU(row) <- GPU(column) bandwidth (GB/s)\n"
    " 0 1\n 0 11.0 12.0\nSUM device_to_host_memcpy_ce 23.0\n"
    "Running all_to_host_memcpy_ce.\nmemcpy CE CPU(row) <- GPU(column) bandwidth (GB/s)\n"
    " 0 1\n 0 5.0 5.0\nSUM all_to_host_memcpy_ce 10.0\n";

constexpr const char* ncclXml = R"(<system version="1"><cpu numaid="1" affinity="00000001,80000003">
<pci busid="0000:20:00.0" class="0x060400">
<pci busid="0000:22:00.0" class="0x030200" link_speed="16.0 GT/s PCIe" link_width="16"><gpu dev="1" rank="0">
<nvlink target="0000:21:00.0" count="4" tclass="0x030200"/></gpu></pci>
<pci busid="0000:21:00.0" class="0x030200" link_speed="" link_width="0"><gpu dev="0" rank="1">
<nvlink target="0000:22:00.0" count="4" tclass="0x030200"/></gpu></pci></pci></cpu></system>)";

constexpr const char* amdJson =
    R"([{"gpu": 0, "link_type": {"gpu_0": "SELF", "gpu_1": "XGMI"}, "weight": {"gpu_1": 15}},
{"gpu": 1, "bdf": "0000:44:00.0", "links": [{"gpu": 0, "link_status": "DISABLED", "link_type": "XGMI", "weight": 15}]}])";

std::vector<std::string> everySource()
{
    return {smi, p2pTest, rocmSmi, nvbandwidth, ncclXml, amdJson, readFile(GRAPHTUNE_SOURCE "/tests/data/machine.xml")};
}

TEST(TopologySources, NvidiaSmi)
{
    const auto topology = topologyOf({smi});
    ASSERT_EQ(topology.gpus.size(), 3);
    EXPECT_EQ(connectionCode(topology.between({1, 0})), "NV12");
    EXPECT_EQ(connectionCode(topology.between({0, 2})), "SYS");
    EXPECT_EQ(topology.numaNodes, (std::vector<NumaNode>{{0, {}, "0-3,8-11", {}}}));
    EXPECT_FALSE(topology.gpus[2].place.numa);
    EXPECT_EQ(nearestNics(topology, 1), "rdma7 (PIX)");
    EXPECT_FALSE(isOnFabric(topology, 0));
    EXPECT_TRUE(isOnFabric(topologyOf({smiMatrix(8, [](auto...) { return "NV12"; })}), 0));
    EXPECT_FALSE(isOnFabric(topologyOf({smiMatrix(4, [](auto...) { return "NV6"; })}), 0));
}

TEST(TopologySources, TheBandwidthTestIsPutInBusOrderAndLosesItsFallbacks)
{
    const auto topology = topologyOf({p2pTest});
    EXPECT_EQ(topology.gpus.at(2).name, "Fast Card");
    EXPECT_EQ(topology.between({0, 1}).metrics,
              (Metrics{{Metric::Access, 1}, {Metric::OneWay, 200}, {Metric::Latency, 2.5}}));
    EXPECT_EQ(topology.between({0, 2}).metrics, (Metrics{{Metric::Access, 0}}));
    EXPECT_EQ(topology.between({0, 1}).kind, LinkKind::Unknown);
}

TEST(TopologySources, AnXgmiPairIsDirectOnlyAtOneHopsWeight)
{
    const auto topology = topologyOf({rocmSmi});
    EXPECT_EQ(topology.between({0, 1}).kind, LinkKind::Xgmi);
    EXPECT_EQ(connectionCode(topology.between({0, 2})), "none");
    EXPECT_THAT(routeBetween(topology, {0, 2}).text, HasSubstr("GPU0 → GPU1 → GPU2"));
    EXPECT_EQ(topology.numaLabel(topology.gpus[2].place.numa.value()), "NUMA 3");
    const auto json = topologyOf({amdJson});
    EXPECT_EQ(json.between({0, 1}).kind, LinkKind::Xgmi);
    EXPECT_EQ(valueOf(json.between({1, 0}).metrics, Metric::Access), 0);
}

TEST(TopologySources, NvbandwidthsArrowGivesTheDirection)
{
    const auto topology = topologyOf({nvbandwidth});
    EXPECT_EQ(valueOf(topology.between({1, 0}).metrics, Metric::OneWay), 30);
    EXPECT_EQ(topology.gpus.at(1).host, (Metrics{{Metric::ToHost, 12}}));
}

TEST(TopologySources, TopologyQueryListsOnlyPairsWithAccess)
{
    const std::string pairs =
        "GPU0 <-> GPU1:\n  * Atomic Supported: yes\n  * Perf Rank: 2\nGPU0 <-> CPU:\n  * Atomic Supported: no\n";
    const auto topology = topologyOf({pairs + "GPU1 <-> CPU:\n  * Atomic Supported: no\n"});
    EXPECT_EQ(topology.between({0, 1}).metrics,
              (Metrics{{Metric::Access, 1}, {Metric::Atomics, 1}, {Metric::Rank, 2}}));
    EXPECT_EQ(topology.between({1, 0}).metrics, (Metrics{{Metric::Access, 0}}));
    EXPECT_THAT(topologyOf({pairs}).between({1, 0}).metrics, IsEmpty());
}

TEST(TopologySources, NcclXml)
{
    const auto topology = topologyOf({ncclXml});
    EXPECT_EQ(topology.gpus.at(0).place.address, "0000:21:00.0");
    EXPECT_EQ(topology.gpus[0].place.pcie, PcieLink());
    EXPECT_NEAR(topology.gpus[1].place.pcie.gigabytesPerSecond.value_or(0), 31.5, 0.1);
    EXPECT_EQ(topology.numaNodes.at(0).cpus, "0-1,31-32");
    EXPECT_EQ(connectionCode(topology.between({0, 1})), "NV4");
    EXPECT_EQ(connectionCode(
                  topologyOf({replaced(replaced(ncclXml, "<gpu ", "<other "), "</gpu>", "</other>")}).between({0, 1})),
              "PIX?");
    EXPECT_THAT(errorOf([] { topologyOf({"<graphs version=\"1\"></graphs>"}); }), HasSubstr("NCCL graph file"));
}

TEST(TopologySources, ReadTheSameHoweverTheyWerePasted)
{
    for (const auto& text : everySource()) {
        const auto clean = topologyOf({text});
        for (const auto& variant : {replaced(text, "\t", "    "), replaced(text, "\n", "\r\n"), "\uFEFF" + text,
                                    "> " + replaced(text, "\n", "\n> "), "Mine is:\n```\n" + text + "\n```\nWhy [sic]?",
                                    replaced(text, "GPU0", "\x1b[4mGPU0\x1b[0m"), replaced(text, "GPU0", "[4mGPU0[0m"),
                                    replaced(text, " ", "\u00A0"), replaced(text, "\n", "\n\n")})
            EXPECT_TRUE(topologyOf({variant}) == clean) << variant;
    }
    EXPECT_TRUE(topologyOf({replaced(replaced(smi, "\t", " | "), "ID\n", "ID |\n|---|---|\n")}) == topologyOf({smi}));
}

TEST(TopologySources, APasteThatIsCutShortSaysSoOrLosesNoLink)
{
    for (const auto& text : everySource()) {
        const auto whole = topologyOf({text});
        for (std::size_t length = 0; length < text.size(); length += 1 + text.size() / 1000) {
            Topology cut;
            const auto error = errorOf([&] { cut = topologyOf({text.substr(0, length)}); });
            const bool saysSo =
                std::ranges::any_of(cut.notes, [](const auto& note) { return note.contains("cut short"); });
            if (error != "no error")
                EXPECT_THAT(error, testing::AnyOf(HasSubstr("cut short"), HasSubstr("holds no topology")))
                    << text.substr(0, length);
            else
                EXPECT_TRUE(saysSo || cut.connections == whole.connections) << text.substr(0, length);
        }
    }
}

TEST(TopologySources, ADamagedOneIsReadWellFormedOrRefused)
{
    const auto sources = everySource();
    EXPECT_TRUE(rc::check([&] {
        for (auto text : sources) {
            for (int change = 0; change < 3; ++change)
                text[*rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, text.size()))] =
                    *rc::gen::elementOf(std::string("09-,:\n <\"X"));
            Topology topology;
            errorOf([&] { topology = topologyOf({text}); });
            const auto saved = decodeRecord(encode(MachineProbed{std::make_shared<Topology>(topology)}));
            RC_ASSERT(*std::get<MachineProbed>(saved).topology == topology);
        }
    }));
}

TEST(TopologySources, FilesAboutOneMachineMergeInEitherOrder)
{
    for (const auto& topology :
         {topologyOf({smi, p2pTest}), topologyOf({p2pTest, smi}), topologyOf({std::string(p2pTest) + smi})}) {
        EXPECT_EQ(connectionCode(topology.between({0, 1})), "NV12");
        EXPECT_EQ(valueOf(topology.between({0, 1}).metrics, Metric::OneWay), 200);
        EXPECT_EQ(topology.gpus.at(2).name, "Fast Card");
        EXPECT_EQ(nearestNics(topology, 0), "rdma7 (PXB)");
    }
    EXPECT_THAT(errorOf([] { topologyOf({smi, ncclXml}); }), HasSubstr("one has 3, and the other 2"));
    EXPECT_THAT(errorOf([] { topologyOf({nvbandwidth, ncclXml}); }), HasSubstr("other PCI addresses"));
    EXPECT_THAT(errorOf([] { topologyOf({smi, rocmSmi}); }), HasSubstr("different vendors"));
    EXPECT_THAT(errorOf([] { topologyOf({smi, replaced(smi, "NV12", "PHB")}); }),
                HasSubstr("by NVLink, and the other by PCIe"));
}

} // namespace
} // namespace graphtune::test
