// What a graph does when its memory has gone or changed, and how long it keeps a user object.

#include "tests/gpu/questions/own_process.h"
#include "tests/gpu/questions/questions.h"
#include "tests/gpu/questions/recording.h"

#include <atomic>
#include <thread>

namespace graphtune::questions {
namespace {

unsigned firstWord(CUdeviceptr memory)
{
    unsigned word = 0;
    CU_MUST(cuMemcpyDtoH, &word, memory, sizeof word);
    return word;
}

void replay(CUgraphExec exec, CUstream stream)
{
    CU_MUST(cuGraphLaunch, exec, stream);
    CU_MUST(cuStreamSynchronize, stream);
}

enum class Aftermath { Unmapped, NeighbourLives, Reused };

std::string replayAfterFree(Aftermath aftermath)
{
    constexpr unsigned mark = 7;
    Recording recording;
    // Small allocations share a page, which stays mapped while one of them lives.
    if (aftermath == Aftermath::NeighbourLives) {
        allocate(256);
        recording.memory = allocate(256);
    }
    recording.begin();
    recording.launch(recording.stream, mark);
    const auto exec = instantiate(recording.end());
    replay(exec, recording.stream);
    if (firstWord(recording.memory) != mark)
        throw Error("The graph did not write its buffer.");
    CU_MUST(cuMemFree, recording.memory);
    const auto successor = aftermath == Aftermath::Reused ? allocate(Recording::bytes) : 0;
    const auto launched = CU_TRY(cuGraphLaunch, exec, recording.stream);
    const auto ended = CU_TRY(cuStreamSynchronize, recording.stream);
    auto answer = fmt::format("the launch returns {} and the wait {}", resultName(launched), resultName(ended));
    if (successor != 0 && ended == CUDA_SUCCESS)
        answer += fmt::format("; the new buffer has {} address, and was {}",
                              successor == recording.memory ? "the same" : "another",
                              firstWord(successor) == mark ? "overwritten" : "left alone");
    return answer;
}

std::string replayAfterSourceChanges(std::size_t words)
{
    const Recording recording;
    constexpr std::array moments{"no known moment", "the capture", "the instantiation", "the launch"};
    std::vector<unsigned> source(words, 1);
    recording.begin();
    CU_MUST(cuMemcpyHtoDAsync, recording.memory, source.data(), words * sizeof(unsigned), recording.stream);
    const auto graph = recording.end();
    source[0] = 2;
    const auto exec = instantiate(graph);
    source[0] = 3;
    replay(exec, recording.stream);
    const auto first = firstWord(recording.memory);
    source[0] = 4;
    replay(exec, recording.stream);
    return fmt::format("the first replay copies the value at {}; the second {} a further change",
                       moments[first < moments.size() ? first : 0],
                       firstWord(recording.memory) == 4 ? "sees" : "misses");
}

/// `order` has a letter for each holder, in the order of their destruction: Graph, Exec, Clone, clone's exec (X).
std::string userObjectRelease(std::string_view order)
{
    static std::atomic<pid_t> releasedBy = 0;
    const auto graph = newGraph();
    Kernel("nothing").addTo(graph, 1, 0U);
    CUuserObject object = nullptr;
    const CUhostFn release = [](void*) { releasedBy = ::gettid(); };
    CU_MUST(cuUserObjectCreate, &object, &releasedBy, release, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
    CU_MUST(cuGraphRetainUserObject, graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE);
    CUgraph clone = nullptr;
    if (order.contains('C'))
        CU_MUST(cuGraphClone, &clone, graph);
    const auto exec = instantiate(graph), clonesExec = order.contains('X') ? instantiate(clone) : nullptr;
    const auto stream = newStream();
    replay(exec, stream);
    std::string destroyed;
    for (const char holder : order) {
        if (holder == 'G' || holder == 'C')
            CU_MUST(cuGraphDestroy, holder == 'G' ? graph : clone);
        else
            CU_MUST(cuGraphExecDestroy, holder == 'E' ? exec : clonesExec);
        destroyed = std::array{"graph", "exec", "clone", "clone's exec"}.at(std::string_view("GECX").find(holder));
        CU_MUST(cuStreamSynchronize, stream);
        std::this_thread::sleep_for(std::chrono::milliseconds(200));
        if (releasedBy != 0)
            return fmt::format("released after the {} went, by {} thread", destroyed,
                               releasedBy == ::gettid() ? "the destroying" : "another");
    }
    return fmt::format("not released 200 ms after the {} went", destroyed);
}

} // namespace

void askAboutLifetimes()
{
    const auto ask = [](const char* question, auto function, auto argument) {
        say(question, OwnProcess([&] { return function(argument); }).answer());
    };
    ask("Replay after a large buffer is freed", replayAfterFree, Aftermath::Unmapped);
    ask("Replay after a small buffer is freed beside a live one", replayAfterFree, Aftermath::NeighbourLives);
    ask("Replay after a buffer is freed and another allocated", replayAfterFree, Aftermath::Reused);
    ask("Replay after a pageable source of 4 bytes changes", replayAfterSourceChanges, 1);
    ask("Replay after a pageable source of 1 MiB changes", replayAfterSourceChanges, 1 << 18);
    ask("A user object, destroying graph and exec", userObjectRelease, "GE");
    ask("A user object, destroying graph, exec and clone", userObjectRelease, "GEC");
    ask("A user object, destroying graph, exec, clone and the clone's exec", userObjectRelease, "GECX");
}

} // namespace graphtune::questions
