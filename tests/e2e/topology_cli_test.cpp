#include "tests/e2e/cli.h"
#include "tests/unit/topologies.h"

#include <regex>

namespace graphtune::test {
namespace {

class TopologyCli : public Cli {
protected:
    // No stand-in: these see the machine as it is.
    TopologyCli() { sandbox.set("LD_LIBRARY_PATH", ""); }

    static Json json(std::vector<std::string> arguments)
    {
        arguments.insert(arguments.begin() + 1, "--json");
        const auto finished = graphtune(arguments);
        EXPECT_EQ(finished.status, 0) << finished.errors;
        return Json::parse(finished.output);
    }
};

TEST_F(TopologyCli, ThisMachineIsRealWithoutAGpuAndEveryCaptureKeepsIt)
{
    const auto live = json({"topo"});
    EXPECT_THAT(live["numaNodes"].at(0)["cpus"].get<std::string>(), testing::ContainsRegex("^[0-9]"));
    graphtune({"capture", "-o", file, "--", "true"});
    EXPECT_EQ(json({"topo", file})["numaNodes"], live["numaNodes"]);
}

TEST_F(TopologyCli, MeasuresAnOpenClDeviceAndSavesTheResult)
{
    const auto measured = json({"topo", "--measure", "-o", file});
    const auto host = measured["openClDevices"].at(0)["host"];
    for (const auto* key : {"fromHost", "toHost", "hostBothWays", "hostLatency"})
        EXPECT_GT(host.at(key), 0);
    EXPECT_EQ(host["corrupt"], false);
    EXPECT_EQ(json({"topo", file}), measured);
}

TEST_F(TopologyCli, AnswersAboutAPipedMatrix)
{
    writeFile(file, smiMatrix(4, [](std::size_t a, auto) { return a == 2 ? "NV4" : "SYS"; }));
    const auto piped =
        runToEnd({.command = {"sh", "-c", R"(cat "$1" | "$0" topo --best 2 -)", shippedFile("bin/graphtune"), file}});
    EXPECT_EQ(piped.output, "CUDA_DEVICE_ORDER=PCI_BUS_ID CUDA_VISIBLE_DEVICES=2,3 taskset -c 8-15\n");
    EXPECT_THAT(graphtune({"topo", "--svg", file}).output, HasSubstr(">GPU3</text>"));
    EXPECT_THAT(graphtune({"topo", file, "--compare", file}).output, HasSubstr("They agree"));
    expectError(graphtune({"topo", "--best", "5", file}), "4 visible GPUs");
    expectError(graphtune({"topo", sample}), "no topology");
}

class PartitionCli : public TopologyCli, public testing::WithParamInterface<const char*> {};

TEST_P(PartitionCli, SplitsPoclForRealAndRunsOnAPart)
{
    if (poclVendors(GetParam()).empty())
        GTEST_SKIP() << "This PoCL is not installed";
    sandbox.set("OCL_ICD_VENDORS", poclVendors(GetParam()));
    for (const auto* variable : {"POCL_MAX_PTHREAD_COUNT", "POCL_CPU_MAX_CU_COUNT"})
        sandbox.set(variable, "2");
    const auto devices = json({"partition"})["devices"];
    const auto device = "--device=" + std::to_string(devices.size() - 1);
    ASSERT_EQ(devices.back()["computeUnits"], 2);
    const Json one{{"computeUnits", 1}};
    EXPECT_EQ(json({"partition", device, "--equally", "1"})["subDevices"], Json::array({one, one}));
    EXPECT_EQ(json({"partition", device, "--counts", "1"})["subDevices"], Json::array({one}));
    expectError(graphtune({"partition", device, "--counts", "2,1"}), "more than the 2 compute units");
    expectError(graphtune({"partition", device, "--equally", "0"}), "start at 1");
    expectError(graphtune({"partition", device, "--affinity", "numa"}), "cannot be split by affinity");

    const auto run =
        graphtune({"partition", device, "--counts", "1,1", "--on", "1", "--", demo, "--opencl", "--frames", "20"});
    EXPECT_EQ(run.status, 0) << run.errors;
    EXPECT_THAT(run.output,
                testing::AllOf(HasSubstr("identical to the CPU's result"), HasSubstr(", 1 compute unit\n")));
    const auto points =
        json({"partition", device, "--scale", "--launches", "20", "--", demo, "--opencl"})["subDevices"];
    ASSERT_EQ(points.size(), 2);
    EXPECT_EQ(points[1]["computeUnits"], 2);
    EXPECT_GE(points[1]["launches"], 20);
}

INSTANTIATE_TEST_SUITE_P(OpenCl, PartitionCli, testing::Values("system", "7.1"));

TEST_F(TopologyCli, RealTopologiesGiveTheirListedCountsAndTheBestGpus)
{
    if (samples.empty())
        GTEST_SKIP() << "GRAPHTUNE_SAMPLES is not set";
    for (const auto& [path, notes] : listedSamples("topology")) {
        SCOPED_TRACE(path.string());
        if (notes.starts_with("NCCL graph XML")) {
            expectError(graphtune({"topo", path}), "NCCL graph file");
            continue;
        }
        const auto report = json({"topo", path});
        const auto gpus = report["gpus"].size();
        const auto linksOf = [&](const char* kind) {
            return std::ranges::count_if(report["links"], [&](const Json& link) { return link["kind"] == kind; });
        };
        EXPECT_THAT(notes, HasSubstr(fmt::format("; {} GPUs", gpus)));
        EXPECT_EQ(report["links"].size(), gpus * (gpus - 1) / 2);
        if (std::smatch listed;
            std::regex_search(notes, listed, std::regex("(\\d+|no) (NVLink|direct xGMI)( pairs|;)"))) {
            EXPECT_EQ(linksOf(listed[2] == "NVLink" ? "nvlink" : "xgmi"), toInteger(listed[1].str()).value_or(0));
        }

        const auto text = readFile(path);
        const auto topology = topologyOf({text});
        for (const auto& variant :
             {replaced(text, "\t", "  "), replaced(text, "\n", "\r\n"), replaced(text, "GPU0", "\x1b[4mGPU0\x1b[0m"),
              "> ```\n> " + replaced(text, "\n", "\n> ") + "\n> ```\n"})
            EXPECT_TRUE(topologyOf({variant}) == topology);
        for (std::size_t count = 1; count <= gpus; ++count)
            EXPECT_EQ(bestGpus(topology, count).gpus, bruteForceBest(topology, count));
    }
}

} // namespace
} // namespace graphtune::test
