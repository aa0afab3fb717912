// graph-program BACKEND SCENARIO [NUMBERS]: does to a CUDA or HIP graph what real programs do, and fails unless each
// launch ran exactly once, in order, with its latest arguments.

#include "core/base/clock.h"
#include "core/base/files.h"
#include "core/base/text.h"
#include "tests/programs/cuda_fixture.h"
#include "tests/programs/graph_hazards.h"
#include "tests/programs/hip_fixture.h"
#include "tests/programs/signals.h"
#include "tests/programs/slices.h"

#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <random>
#include <thread>

using namespace graphtune;

namespace {

std::int64_t residentKibibytes()
{
    const auto status = readFile("/proc/self/status");
    return toInteger(split(std::string_view(status).substr(status.find("VmRSS:")), " \t").at(1)).value_or(0);
}

/// Node 0 forks into node 1, which has a word of its own, and a chain of the others.
template <typename Gpu>
class Program {
    static constexpr unsigned nodeCount = 4;
    static constexpr unsigned wordOf(unsigned node) { return node == 1 ? 1 : 0; }

public:
    explicit Program(std::uint64_t seed) : m_random(seed) { instantiate(); }

    /// Everything at random, for `turns` or until it is stopped.
    void mixed(std::uint64_t turns)
    {
        m_streams[1] = m_gpu.newStream();
        for (; turns > 0 && stopAsked == 0; --turns) {
            const auto node = m_random() % nodeCount;
            const auto choice = m_random() % 1000;
            if (choice < 60)
                m_gpu.setStep(m_exec, m_nodes[node], m_steps[node] = m_random(), wordOf(node));
            else if (choice < 90)
                setEnabled(node, m_random() % 3 != 0);
            else if (choice < 140)
                updateFromOwnGraph();
            else if (choice < 143)
                updateFromFreshGraph();
            else if (choice < 145)
                failToUpdate();
            else if (choice < 148)
                instantiate();
            else if (choice < 180)
                std::jthread([&] { m_gpu.useOnThisThread(), launch(); }).join();
            else if (choice < 200)
                check();
            else
                launch();
            ::usleep(100);
        }
    }

    /// As llama.cpp does for each token. SIGUSR1 makes one update fail.
    void updating(std::uint64_t launches, unsigned pause)
    {
        for (; launches > 0 && stopAsked == 0; --launches) {
            if (changeAsked.exchange(0) != 0)
                failToUpdate();
            updateFromFreshGraph();
            launch();
            if (pause > 0)
                ::usleep(pause);
        }
    }

    /// Does `what` at SIGUSR1. Between launches it leaves its exec alone, or else "sets" a node or "updates" it.
    void interrupted(const std::string& what, const std::string& between)
    {
        m_streams[1] = m_gpu.newStream();
        for (; stopAsked == 0; ::usleep(200)) {
            if (changeAsked.exchange(0) != 0) {
                what == "many" ? many(120, 1000) : interrupt(m_gpu, what);
                say("interrupted");
            }
            if (between == "sets")
                m_gpu.setStep(m_exec, m_nodes[3], m_steps[3] = m_random(), wordOf(3));
            else if (between == "updates")
                updateFromFreshGraph();
            launch();
        }
    }

    /// Another thread builds and destroys graphs without a pause.
    void churning()
    {
        const std::jthread other([](const std::stop_token& stop) {
            for (Gpu gpu; !stop.stop_requested();) {
                auto* graph = gpu.newGraph();
                gpu.addKernel(graph, 1);
                gpu.destroyGraph(graph);
            }
        });
        updating(UINT64_MAX, 200);
    }

    /// Prints the resident memory after the first fifth, and at the end.
    void steady(std::uint64_t launches, std::uint64_t updates)
    {
        for (std::uint64_t at = 1; at <= launches; ++at) {
            if (updates > 0 && at % (launches / updates) == 0)
                updateFromOwnGraph();
            launch();
            if (at == launches / 5 || at == launches)
                fmt::print("{} KiB\n", residentKibibytes());
        }
    }

    /// Each child launches too, which on a real driver only fails.
    void forking()
    {
        std::jthread launcher([&] {
            for (m_gpu.useOnThisThread(); stopAsked == 0; ::usleep(20))
                launch();
        });
        for (; stopAsked == 0; ::usleep(2000)) {
            const auto child = ::fork();
            if (child == 0) {
                ::alarm(60);
                try {
                    m_gpu.launch(m_exec, m_streams[0]);
                } catch (const std::exception&) { // NOLINT(bugprone-empty-catch)
                }
                ::execl("/bin/true", "true", nullptr);
            }
            int status = 0;
            while (::waitpid(child, &status, 0) < 0 && errno == EINTR) {
            }
            if (status != 0 && status != SIGTERM)
                fmt::print("WRONG end of a child: {}\n", status);
        }
    }

    /// Chains of a block of 20 kernels, each with another length of its last block, as the batch sizes of a server.
    void many(std::uint64_t graphs, std::uint64_t nodes)
    {
        std::uint64_t instantiating = 0;
        for (std::uint64_t index = 0; index < graphs; ++index) {
            auto* graph = m_gpu.newGraph();
            std::vector<typename Gpu::Node> last;
            for (std::uint64_t at = 0; at < nodes; ++at) {
                m_gpu.blocks = 1 + at % 20 + index;
                last = {m_gpu.addKernel(graph, 1, last, 2)};
            }
            const auto began = steadyNanoseconds();
            m_gpu.instantiate(graph);
            instantiating += steadyNanoseconds() - began;
            m_gpu.destroyGraph(graph);
        }
        launch();
        fmt::print("{} KiB\n{} ns a node\n", residentKibibytes(), instantiating / (graphs * nodes));
    }

    /// A chain as long as a language model's, updated for every launch.
    void slices()
    {
        constexpr int nodes = 1500;
        auto* graph = m_gpu.newGraph();
        std::vector<typename Gpu::Node> last;
        for (int at = 0; at < nodes; ++at)
            last = {m_gpu.addKernel(graph, 1, last, 2)};
        auto* exec = m_gpu.instantiate(graph);
        serveSlices(2, [&] {
            m_gpu.setStep(last[0], m_random(), 2);
            m_gpu.update(exec, graph);
            m_gpu.launch(exec, m_gpu.stream);
            m_gpu.finish(m_gpu.stream);
        });
    }

    /// As Python does.
    void endSlowly(unsigned microseconds)
    {
        m_gpu.destroyExec(m_exec);
        ::usleep(microseconds);
    }

    void check()
    {
        for (auto* stream : m_streams)
            m_gpu.finish(stream);
        if (m_gpu.read(0) != m_expected[0] || m_gpu.read(1) != m_expected[1])
            throw Error("WRONG result");
    }

private:
    typename Gpu::Graph build(std::array<typename Gpu::Node, nodeCount>& nodes)
    {
        auto* graph = m_gpu.newGraph();
        for (unsigned at = 0; at < nodeCount; ++at)
            nodes[at] = m_gpu.addKernel(
                graph, m_steps[at] = m_random(),
                at == 0 ? std::vector<typename Gpu::Node>() : std::vector{nodes[at == 2 ? 0 : at - 1]}, wordOf(at));
        return graph;
    }

    void instantiate()
    {
        if (m_exec) {
            check();
            m_gpu.destroyExec(m_exec);
            m_gpu.destroyGraph(m_graph);
        }
        m_exec = m_gpu.instantiate(m_graph = build(m_nodes));
        m_enabled.fill(true);
    }

    void setEnabled(unsigned node, bool enabled)
    {
        // By itself, CUDA's driver 580 loses a change to a node that is disabled before the next launch.
        if (!enabled)
            launch();
        m_gpu.setEnabled(m_exec, m_nodes[node], m_enabled[node] = enabled);
    }

    void update(typename Gpu::Graph graph)
    {
        if (!m_gpu.update(m_exec, graph))
            throw Error("WRONG refusal of an update");
    }

    void updateFromOwnGraph()
    {
        for (unsigned at = 0; at < nodeCount; ++at)
            m_gpu.setStep(m_nodes[at], m_steps[at] = m_random(), wordOf(at));
        update(m_graph);
    }

    void updateFromFreshGraph()
    {
        decltype(m_nodes) nodes;
        auto* graph = build(nodes);
        update(graph);
        m_gpu.destroyGraph(graph);
    }

    void failToUpdate()
    {
        decltype(m_nodes) nodes;
        auto* graph = build(nodes);
        m_gpu.addKernel(graph, 0, {nodes.back()});
        if (m_gpu.update(m_exec, graph))
            throw Error("WRONG success of an update");
        m_gpu.destroyGraph(graph);
        instantiate();
    }

    void launch()
    {
        m_gpu.launch(m_exec, m_streams[m_random() % 2]);
        for (unsigned at = 0; at < nodeCount; ++at)
            if (m_enabled[at])
                m_expected[wordOf(at)] = m_expected[wordOf(at)] * 3 + m_steps[at];
    }

    Gpu m_gpu;
    std::minstd_rand m_random;
    std::array<typename Gpu::Stream, 2> m_streams{m_gpu.stream, m_gpu.stream};
    typename Gpu::Graph m_graph = nullptr;
    typename Gpu::Exec m_exec = nullptr;
    std::array<typename Gpu::Node, nodeCount> m_nodes{};
    std::array<unsigned, nodeCount> m_steps{};
    std::array<bool, nodeCount> m_enabled{};
    std::array<unsigned, 2> m_expected{};
};

template <typename Gpu>
void run(const std::vector<std::string>& words)
{
    const auto number = [&](std::size_t at, std::uint64_t otherwise) -> std::uint64_t {
        return at < words.size() ? std::stoull(words[at]) : otherwise;
    };
    const auto& scenario = words.at(2);
    if (scenario == "hazard") {
        Gpu gpu;
        runHazard(gpu, words.at(3));
        std::puts("correct");
        return;
    }
    if (scenario == "shared-first") {
        Gpu gpu;
        interrupt(gpu, "ipc");
    }
    Program<Gpu> program(scenario == "mixed" ? number(3, 1) : 1);
    if (scenario == "mixed")
        program.mixed(number(4, UINT64_MAX));
    else if (scenario == "updating")
        program.updating(number(3, UINT64_MAX), number(4, 200));
    else if (scenario == "steady")
        program.steady(number(3, 0), number(4, 0));
    else if (scenario == "interrupted")
        program.interrupted(words.at(3), words.size() > 4 ? words[4] : "");
    else if (scenario == "shared-first")
        program.updating(number(3, UINT64_MAX), 200);
    else if (scenario == "churning")
        program.churning();
    else if (scenario == "forking")
        program.forking();
    else if (scenario == "slices")
        program.slices();
    else if (scenario == "many")
        program.many(number(3, 1), number(4, 1));
    program.check();
    if (scenario == "updating" && words.size() > 5)
        program.endSlowly(number(5, 0));
    std::puts("correct");
}

} // namespace

int main(int argc, char** argv)
try {
    listenForSignals();
    const std::vector<std::string> words(argv, argv + argc);
    (words.at(1) == "hip" ? run<HipFixture> : run<CudaFixture>)(words);
    return 0;
} catch (const std::exception& error) {
    std::puts(error.what());
    return 1;
}
