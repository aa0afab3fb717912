// What Khronos' conformance tests, its loader and an emulation layer found in the agent's layer.

#include "core/drivers/library.h"
#include "core/drivers/opencl_api.h"
#include "core/formats/open_file.h"
#include "core/model/labels.h"
#include "tests/opencl/on_pocl.h"

namespace graphtune::test {
namespace {

class Layer : public OnPocl {
protected:
    static std::vector<std::string> useCase(const std::string& name)
    {
        return {shippedFile("tests/opencl-cases"), name};
    }

    Capture capturedWithNodeTimes(const std::string& name)
    {
        expectUnharmed({"capture", "--node-times", "4", "-o", file}, useCase(name));
        Progress progress;
        return openFile(file, progress);
    }
};

TEST_P(Layer, ALaunchWhoseNodesAreTimedAnswersAsTheProgramsOwn)
{
    const auto graph = capturedWithNodeTimes("events").graphs().at(0);
    EXPECT_EQ(graph.launches, 12);
    EXPECT_EQ(graph.nodeTimes.size(), 4);
}

TEST_P(Layer, TimingNodesLaunchesNothingOutsideTheBufferAndKeepsNoEvents)
{
    sandbox.set("OPENCL_LAYERS", shippedFile("tests/libstrict-layer.so"));
    EXPECT_EQ(capturedWithNodeTimes("gated").graphs().at(0).nodeTimes.size(), 4);
}

TEST_P(Layer, ARehearsalIsNoChildOfTheProgram)
{
    EXPECT_EQ(capturedWithNodeTimes("children").graphs().at(0).nodeTimes.size(), 4);
}

TEST_P(Layer, SubBuffersAndImagesAreRehearsed)
{
    EXPECT_EQ(capturedWithNodeTimes("objects").graphs().at(0).nodeTimes.at(0).spans.size(), 5);
    EXPECT_THAT(expectUnharmed({"run", "--recipe", recipeWith("64")}, useCase("objects")).errors, IsEmpty());
}

TEST_P(Layer, WhatCannotBeRehearsedIsRisky)
{
    for (const auto& [name, cause] : {std::pair("svm", "shared virtual memory"), {"large", "copies at most"}}) {
        const auto capture = capturedWithNodeTimes(name);
        EXPECT_THAT(hazardText(capture.graphs().at(0).graph->nodes.back().kernel.groupSizeHazard), HasSubstr(cause));
        const auto refused = expectUnharmed({"run", "--recipe", recipeWith("64")}, useCase(name));
        EXPECT_THAT(refused.errors, AllOf(HasSubstr(cause), HasSubstr("--risky")));
        EXPECT_THAT(expectUnharmed({"run", "--risky", "--recipe", recipeWith("64")}, useCase(name)).errors, IsEmpty());
    }
}

INSTANTIATE_TEST_SUITE_P(OpenCl, Layer, testing::Values("5.0", "7.1"));

class RemappingLayer : public Layer {};

TEST_P(RemappingLayer, ARemappedBufferIsAGraphOfItsOwn)
{
    const auto capture = capturedWithNodeTimes("remap");
    ASSERT_EQ(capture.graphs().size(), 2);
    EXPECT_EQ(capture.graphs()[0].launches, 0);
    EXPECT_EQ(capture.graphs()[1].launches, 12);
    EXPECT_EQ(capture.graphs()[1].nodeTimes.size(), 4);
}

INSTANTIATE_TEST_SUITE_P(OpenCl, RemappingLayer, testing::Values("7.1"));

TEST(LayerEntry, ServesALoaderThatPassesProperties)
{
    // Preloaded, they would stand in for those of the user's own layers.
    EXPECT_FALSE(Library({shippedFile("lib/graphtune/libgraphtune-agent.so")}).has("clInitLayer"));
    const Library entry({shippedFile("lib/graphtune/libgraphtune-layer.so")});
    using Init = cl_int(cl_uint, const OpenClApi*, cl_uint*, const OpenClApi**, const cl_properties*);
    const OpenClApi next{};
    const OpenClApi* layer = nullptr;
    cl_uint entries = sizeof next / sizeof(void*);
    ASSERT_EQ(entry.get<Init>("clInitLayerWithProperties")(entries, &next, &entries, &layer, nullptr), CL_SUCCESS);
    EXPECT_NE(layer->clGetExtensionFunctionAddressForPlatform, nullptr);
}

} // namespace
} // namespace graphtune::test
