// What each call returns during a capture, and whether the capture survives it.

#include "tests/gpu/questions/own_process.h"
#include "tests/gpu/questions/questions.h"
#include "tests/gpu/questions/recording.h"

#include <future>

namespace graphtune::questions {
namespace {

struct Scene : Recording {
    using Recording::Recording;

    CUgraph olderGraph = newGraph();
    CUgraphNode olderNode = Kernel("nothing").addTo(olderGraph, 1, 0U);
    CUgraphExec olderExec = instantiate(olderGraph);
    CUevent capturedEvent = newEvent();
    CUdeviceptr spare = allocate(bytes);
    CUmodule module = nullptr;
    void* host = nullptr;
    unsigned word = 0;
};

struct Call {
    const char* name;
    CUresult (*make)(Scene&);
    unsigned streamFlags = CU_STREAM_NON_BLOCKING;
};

CUresult copyToHost(Scene& scene)
{
    return CU_TRY(cuMemcpyDtoH, &scene.word, scene.spare, sizeof scene.word);
}

CUresult launchIntoLegacy(Scene& scene)
{
    return scene.tryLaunch(CU_STREAM_LEGACY);
}

constexpr auto calls = std::to_array<Call>({
    {"Nothing", [](Scene&) { return CUDA_SUCCESS; }},
    {"Synchronize the capturing stream", [](Scene& s) { return CU_TRY(cuStreamSynchronize, s.stream); }},
    {"Synchronize another stream", [](Scene& s) { return CU_TRY(cuStreamSynchronize, s.other); }},
    {"Synchronize an earlier event", [](Scene& s) { return CU_TRY(cuEventSynchronize, s.earlierEvent); }},
    {"Synchronize the context", [](Scene&) { return GRAPHTUNE_FROM(driver(), cuCtxSynchronize)(); }},
    {"Query the capturing stream", [](Scene& s) { return CU_TRY(cuStreamQuery, s.stream); }},
    {"Query another stream", [](Scene& s) { return CU_TRY(cuStreamQuery, s.other); }},
    {"Query an earlier event", [](Scene& s) { return CU_TRY(cuEventQuery, s.earlierEvent); }},
    {"Query a captured event", [](Scene& s) { return CU_TRY(cuEventQuery, s.capturedEvent); }},
    {"Allocate", [](Scene& s) { return CU_TRY(cuMemAlloc, &s.spare, Scene::bytes); }},
    {"Allocate pinned memory", [](Scene& s) { return CU_TRY(cuMemHostAlloc, &s.host, Scene::bytes, 0); }},
    {"Free", [](Scene& s) { return CU_TRY(cuMemFree, s.spare); }},
    {"Copy synchronously", copyToHost},
    {"Copy synchronously, while a blocking stream captures", copyToHost, CU_STREAM_DEFAULT},
    {"Copy to pageable memory in the capturing stream",
     [](Scene& s) { return CU_TRY(cuMemcpyDtoHAsync, &s.word, s.spare, sizeof s.word, s.stream); }},
    {"Load a module", [](Scene& s) { return CU_TRY(cuModuleLoadData, &s.module, kernelsPtx); }},
    {"Destroy a graph", [](Scene& s) { return CU_TRY(cuGraphDestroy, s.olderGraph); }},
    {"Destroy an exec", [](Scene& s) { return CU_TRY(cuGraphExecDestroy, s.olderExec); }},
    {"Launch into the legacy stream", launchIntoLegacy},
    {"Launch into the legacy stream, while a blocking stream captures", launchIntoLegacy, CU_STREAM_DEFAULT},
});

std::string makeDuringCapture(const Call& call, CUstreamCaptureMode mode, bool fromAnotherThread)
{
    Scene scene(call.streamFlags);
    CUcontext context = nullptr;
    CU_MUST(cuCtxGetCurrent, &context);
    scene.begin(mode);
    scene.launch(scene.stream);
    CU_MUST(cuEventRecord, scene.capturedEvent, scene.stream);
    const auto result = std::async(fromAnotherThread ? std::launch::async : std::launch::deferred, [&] {
                            if (fromAnotherThread)
                                CU_MUST(cuCtxSetCurrent, context);
                            return call.make(scene);
                        }).get();
    const auto status = captureStatus(scene.stream);
    CUgraph graph = nullptr;
    return fmt::format("{}; then {}; the end returns {}", resultName(result), status,
                       resultName(CU_TRY(cuStreamEndCapture, scene.stream, &graph)));
}

} // namespace

void askWhatBreaksACapture()
{
    constexpr std::array modes{std::pair{"global", CU_STREAM_CAPTURE_MODE_GLOBAL},
                               std::pair{"thread-local", CU_STREAM_CAPTURE_MODE_THREAD_LOCAL},
                               std::pair{"relaxed", CU_STREAM_CAPTURE_MODE_RELAXED}};
    for (const auto& call : calls) {
        std::vector<std::pair<std::string, OwnProcess>> cases;
        for (const auto& mode : modes)
            for (const bool another : {false, true})
                cases.emplace_back(
                    fmt::format("{}, {}, {} thread", call.name, mode.first, another ? "another" : "same"),
                    OwnProcess([&] { return makeDuringCapture(call, mode.second, another); }));
        for (const auto& [question, process] : cases)
            say(question, process.answer());
    }
}

} // namespace graphtune::questions
