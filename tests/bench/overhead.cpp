// bench-overhead [PROGRAM…]: what being captured costs a program that serves slices; by default, the OpenCL demo.

#include "core/base/clock.h"
#include "core/base/text.h"
#include "core/live/demo.h"
#include "core/protocol/channel.h"
#include "tests/bench/timing.h"

using namespace graphtune;
using namespace graphtune::test;
namespace fs = std::filesystem;

namespace {

class Worker {
public:
    explicit Worker(ProcessOptions options)
    {
        auto [ours, theirs] = Channel::pair();
        m_channel.emplace(std::move(ours));
        options.input = options.output = theirs.get();
        options.errors = m_errors.descriptor();
        m_process.emplace(options);
    }

    ~Worker()
    {
        m_channel.reset();
        m_process->waitFor(std::chrono::seconds(20));
    }

    double slice()
    {
        for (m_channel->send(""); m_channel->isOpen();) {
            auto request = m_channel->pollRequest();
            ::poll(&request, 1, -1);
            if (const auto lines = m_channel->receive(); !lines.empty() && leadingNumber(lines[0]))
                return *leadingNumber(lines[0]);
        }
        throw Error("The program ended. {}", m_errors.readNew());
    }

private:
    OutputFile m_errors;
    std::optional<Channel> m_channel;
    std::optional<Process> m_process;
};

/// Of the host and of the agent's thread, which have one name, in the processes that were given `mark`.
double ourCpuNanoseconds(const std::string& mark)
{
    double sum = 0;
    for (const auto& process : fs::directory_iterator("/proc")) {
        try {
            if (readFile(process.path() / "environ").contains(mark))
                for (const auto& thread : fs::directory_iterator(process.path() / "task"))
                    if (trimmed(readFile(thread.path() / "comm")) == "graphtune")
                        sum += leadingNumber(readFile(thread.path() / "schedstat")).value_or(0);
        } catch (const std::exception&) { // NOLINT(bugprone-empty-catch): not a process, or not ours.
        }
    }
    return sum;
}

/// Two copies of the program take turns, a few milliseconds at a time, and one of them is captured. Two processes
/// differ by themselves too, so there are several such pairs.
void captureCost(const ProcessOptions& alone, const PrivateDirectory& scratch)
{
    constexpr int processPairs = 12;
    constexpr std::uint64_t nanosecondsEach = 3'000'000'000;
    auto watched = alone;
    watched.command.insert(watched.command.begin(),
                           {shippedFile("bin/graphtune"), "capture", "-o", scratch.path() / "capture", "--"});
    watched.environment["GRAPHTUNE_BENCH"] = scratch.path();
    std::vector<double> costs;
    double background = 0;
    double elapsed = 0;
    std::size_t pairs = 0;
    for (int round = 0; round < processPairs; ++round) {
        Worker original(alone);
        Worker captured(watched);
        for (const auto began = steadyNanoseconds(); steadyNanoseconds() < began + nanosecondsEach / 3;)
            std::ignore = original.slice() + captured.slice();
        const Schedule schedule{static_cast<std::uint64_t>(round), 1};
        Comparison comparison(schedule);
        background -= ourCpuNanoseconds(scratch.path());
        const auto began = steadyNanoseconds();
        for (std::uint64_t turn = 0; steadyNanoseconds() < began + nanosecondsEach; ++turn)
            comparison.add(turn, schedule.armOf(turn),
                           (schedule.armOf(turn) == Arm::Variant ? captured : original).slice());
        elapsed += static_cast<double>(steadyNanoseconds() - began);
        background += ourCpuNanoseconds(scratch.path());
        costs.push_back(100 * (1 / comparison.estimate().speedup.value_or(1) - 1));
        pairs += comparison.estimate().pairs;
    }
    // The third least and third greatest of twelve hold their median with 96% probability.
    std::ranges::sort(costs);
    fmt::print("Captured, a launch takes {:+.2f}% (96% interval {:+.2f}% to {:+.2f}%; {} pairs of slices in {} pairs "
               "of processes).\n"
               "Beside it, the host and the agent's thread use {:.2f}% of one core.\n",
               (costs[5] + costs[6]) / 2, costs[2], costs[9], pairs, processPairs, 100 * background / elapsed);
}

} // namespace

int main(int argc, char** argv)
try {
    auto program = demoSession().process;
    program.command = {argv + 1, argv + argc};
    if (program.command.empty())
        program.command = {shippedFile("tests/opencl-workloads"), "demo-slices"};
    captureCost(program, PrivateDirectory());
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
