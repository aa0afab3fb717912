// Probing and measuring, on the stand-in machine.

#include "core/session/machine.h"
#include "core/session/partitions.h"
#include "core/topology/best_gpus.h"
#include "core/topology/findings.h"
#include "core/topology/routes.h"
#include "tests/support/checks.h"
#include "tests/support/live_run.h"

namespace graphtune::test {
namespace {

class StandInMachine : public testing::Test {
protected:
    StandInMachine()
    {
        sandbox.set("HWLOC_COMPONENTS", "xml,stop");
        sandbox.set("HWLOC_XMLFILE", GRAPHTUNE_SOURCE "/tests/data/machine.xml");
        sandbox.set("HWLOC_FSROOT", sandbox.path("root"));
        use("nvidia");
    }

    void use(const std::string& vendor) { sandbox.set("LD_LIBRARY_PATH", shippedFile("tests/standin-" + vendor)); }

    Topology probe(const std::string& faults = "", const MachineProbe& options = {.withOpenCl = false})
    {
        sandbox.set("STANDIN_MACHINE", faults);
        Progress progress;
        return probeMachine(options, progress);
    }

    void writeKernelFile(const std::string& name, const std::string& content) const
    {
        const auto file = sandbox.path("root/sys/bus/pci/devices/" + name);
        std::filesystem::create_directories(file.parent_path());
        writeFile(file, content);
    }

    static std::map<std::string, std::string> findings(const Topology& topology)
    {
        std::map<std::string, std::string> byId;
        for (const auto& [id, message] : findingsOf(topology))
            byId[id] = message;
        return byId;
    }

    static GpuPair pairAt(const Topology& topology, const char* from, const char* to)
    {
        return {topology.gpuAt(canonicalAddress(from)).value(), topology.gpuAt(canonicalAddress(to)).value()};
    }

    static void expectPeerAttributes(const Topology& topology)
    {
        using Values = std::vector<std::optional<double>>;
        const auto attributes = [&](const char* from, const char* to) {
            const auto& metrics = topology.between(pairAt(topology, from, to)).metrics;
            return Values{valueOf(metrics, Metric::Rank), valueOf(metrics, Metric::Access),
                          valueOf(metrics, Metric::Atomics), valueOf(metrics, Metric::ArrayAccess)};
        };
        EXPECT_EQ(attributes("10:00", "11:00"), (Values{0, 1, 1, 1}));
        EXPECT_EQ(attributes("91:00", "90:00"), (Values{0, 1, 0, 0}));
        EXPECT_EQ(attributes("10:00", "90:00"), (Values{7, 0, 0, 1}));
    }

    Sandbox sandbox;
};

TEST_F(StandInMachine, JoinsTheBusNvmlAndCudaByAddress)
{
    const auto topology = probe();
    EXPECT_THAT(topology.notes, IsEmpty());
    ASSERT_EQ(topology.gpus.size(), 4);
    EXPECT_EQ(topology.gpus[0].place.address, "0000:10:00.0");
    expectPeerAttributes(topology);
    EXPECT_EQ(connectionCode(topology.between({0, 1})), "NV4");
    EXPECT_EQ(connectionCode(topology.between({1, 2})), "SYS");
    EXPECT_EQ(nearestNics(topology, 3), "nic_1 (PIX)");
    EXPECT_THAT(findings(topology), ElementsAre(testing::Pair("p2p-islands", HasSubstr("GPU0, GPU1; GPU2, GPU3"))));
    EXPECT_EQ(connectionCode(probe("switches").between({1, 2})), "NV4");
}

TEST_F(StandInMachine, NeverRecommendsAHiddenGpu)
{
    // CUDA's first three are the last three on the bus.
    sandbox.set("CUDA_VISIBLE_DEVICES", "0,1,2");
    const auto topology = probe();
    EXPECT_TRUE(topology.gpus.at(0).hidden);
    EXPECT_EQ(bestGpus(topology, 2).commandLine, "CUDA_DEVICE_ORDER=PCI_BUS_ID CUDA_VISIBLE_DEVICES=2,3 taskset -c 1");
    EXPECT_THAT(errorOf([&] { bestGpus(topology, 4); }), HasSubstr("3 visible GPUs"));
    sandbox.set("CUDA_VISIBLE_DEVICES", "");
    EXPECT_THAT(probe().gpus, Each(testing::Field(&Gpu::hidden, true)));
}

TEST_F(StandInMachine, ReadsHipsOwnNumbering)
{
    use("amd");
    const auto topology = probe();
    expectPeerAttributes(topology);
    EXPECT_EQ(topology.gpus.at(0).place.address, "0000:91:00.0");
    EXPECT_EQ(topology.between({0, 1}).kind, LinkKind::Xgmi);
    EXPECT_THAT(routeBetween(topology, {0, 3}).text, HasSubstr("GPU0 → GPU1 → GPU2 → GPU3"));
    sandbox.set("HIP_VISIBLE_DEVICES", "3,2");
    EXPECT_EQ(bestGpus(probe(), 2).commandLine, "HIP_VISIBLE_DEVICES=2,3 taskset -c 0");
}

TEST_F(StandInMachine, ADriverThatHangsOrCrashesCostsOnlyItsOwnFacts)
{
    for (const auto& [fault, word] : {std::pair("hang", "hung"), std::pair("crash", "crashed")}) {
        const auto topology = probe(fault, {.withOpenCl = false, .patience = std::chrono::seconds(2)});
        EXPECT_THAT(topology.notes, ElementsAre(testing::AllOf(Because(Cause::ProbeFailed), Says("CUDA"), Says(word))));
        EXPECT_EQ(topology.gpus.size(), 4);
        EXPECT_EQ(topology.between({0, 1}).kind, LinkKind::Unknown);
    }
}

TEST_F(StandInMachine, AProbeThatHangsCanBeCancelled)
{
    sandbox.set("STANDIN_MACHINE", "hang");
    Progress progress;
    progress.cancel();
    EXPECT_THROW(runHelper({{"links-cuda"}, std::chrono::hours(1)}, progress), Cancelled);
}

TEST_F(StandInMachine, MeasuringFindsTheOneDirectionThatCorruptsData)
{
    for (const auto* vendor : {"nvidia", "amd"}) {
        use(vendor);
        sandbox.set("CUDA_VISIBLE_DEVICES", "0,1,2");
        sandbox.set("HIP_VISIBLE_DEVICES", "0,1,2");
        const auto topology = probe("corrupt", {.measure = true, .withOpenCl = false});
        const auto bad = pairAt(topology, "90:00", "91:00");
        const auto& unlinked = topology.between(pairAt(topology, "11:00", "90:00")).metrics;
        EXPECT_EQ(valueOf(topology.between(bad).metrics, Metric::Corrupt), 1);
        EXPECT_EQ(valueOf(topology.between(bad.reversed()).metrics, Metric::Corrupt), 0);
        for (const auto metric : {Metric::OneWay, Metric::OneWayNoP2p, Metric::BothWays, Metric::BothWaysNoP2p,
                                  Metric::Latency, Metric::LatencyNoP2p})
            EXPECT_GT(valueOf(topology.between(bad).metrics, metric), 0);
        EXPECT_GT(valueOf(unlinked, Metric::OneWayNoP2p), 0);
        EXPECT_FALSE(unlinked.contains(Metric::OneWay));
        EXPECT_GT(valueOf(topology.gpus[bad.from].host, Metric::ToHost), 0);
        EXPECT_EQ(findingsOf(topology).at(0).id, "corrupt-link");
        EXPECT_THAT(bestGpus(topology, 2).gpus, Not(testing::IsSupersetOf({bad.from, bad.to})));
    }
}

TEST_F(StandInMachine, ReportsNarrowLinksAcsAndTheIommu)
{
    std::string configuration(4096, '\0');
    // Another capability first, which points on to ACS with request redirection enabled.
    configuration.replace(0x100, 4, "\x01\x00\x01\x14", 4);
    configuration.replace(0x140, 8, "\x0d\x00\x01\x00\x1f\x00\x1d\x00", 8);
    writeKernelFile("0000:8e:00.0/0000:8f:00.0/config", configuration);
    writeKernelFile("0000:0e:00.0/0000:0f:00.0/config", configuration.substr(0, 64));
    writeKernelFile("0000:10:00.0/iommu_group/type", "DMA-FQ\n");
    writeKernelFile("0000:11:00.0/iommu_group/type", "identity\n");
    const auto topology = probe("narrow all-p2p");
    EXPECT_THAT(findings(topology),
                ElementsAre(testing::Pair("acs", HasSubstr(": GPU2 is behind such a switch; GPU3")),
                            testing::Pair("iommu", HasSubstr(": GPU0 is in mode DMA-FQ.")),
                            testing::Pair("narrow-link", HasSubstr(": GPU1 runs at x4, and can do x16."))));
    EXPECT_THAT(topology.notes, ElementsAre(Because(Cause::AcsUnknown)));
}

TEST_F(StandInMachine, OffersTheGreenContextSizesThatTheDriverMakes)
{
    Progress progress;
    const auto device = splittableDevices({}, progress).devices.at(0);
    EXPECT_THAT(device.groupSizes, ElementsAre(8, 16, 24, 32));
    EXPECT_THAT(previewSplit({}, device, parseSplit(device, SplitMode::Equally, "10"), progress), ElementsAre(16, 16));
    EXPECT_THAT(errorOf([&] { parseSplit(device, SplitMode::ByCounts, "8,8"); }),
                HasSubstr("cannot be split by counts"));
}

} // namespace
} // namespace graphtune::test
