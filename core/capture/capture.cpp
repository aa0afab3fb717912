#include "core/capture/capture.h"

#include "core/base/overloaded.h"
#include "core/base/text.h"

#include <algorithm>
#include <csignal>
#include <cstring>
#include <ranges>

namespace graphtune {
namespace {

template <typename Trials>
auto* trialIn(Trials& trials, TrialId id)
{
    auto newestFirst = trials | std::views::reverse;
    const auto found = std::ranges::find(newestFirst, id, [](const Trial& trial) { return trial.start.trial; });
    return found == newestFirst.end() ? nullptr : &*found;
}

} // namespace

const Trial* CapturedGraph::activeTrial() const
{
    for (const auto& trial : trials | std::views::reverse)
        if (trial.applied() && !trial.start.outcome.predicted)
            return trial.end ? nullptr : &trial;
    return nullptr;
}

const Trial* CapturedGraph::findTrial(TrialId id) const
{
    return trialIn(trials, id);
}

std::vector<const Trial*> CapturedGraph::ranking() const
{
    std::vector<const Trial*> timed;
    for (const auto& trial : trials)
        if (trial.comparison.estimate().speedup)
            timed.push_back(&trial);
    std::ranges::stable_sort(timed, std::greater(),
                             [](const Trial* trial) { return trial->comparison.estimate().speedup; });
    return timed;
}

std::vector<double> CapturedGraph::originalTimes() const
{
    std::vector<double> times;
    for (const auto& sample : samples)
        if (sample.counted && sample.arm == Arm::Original)
            times.push_back(static_cast<double>(sample.nanoseconds));
    return times;
}

std::optional<double> CapturedGraph::medianTime() const
{
    auto times = originalTimes();
    return times.empty() ? std::nullopt : std::optional(quantile(std::move(times), 0.5));
}

CapturedGraph& Capture::graphAt(GraphId id)
{
    if (id >= m_graphs.size())
        throw Error("A record refers to graph {}, which does not exist.", id + 1);
    return m_graphs[id];
}

void Capture::addLaunches(const Launches& launches)
{
    auto& graph = graphAt(launches.graph);
    graph.launches = launches.total;
    graph.samples.insert(graph.samples.end(), launches.samples.begin(), launches.samples.end());
    for (const auto& sample : launches.samples)
        if (auto* trial = sample.trial != 0 && sample.counted ? trialIn(graph.trials, sample.trial) : nullptr)
            trial->comparison.add(sample.launch, sample.arm, static_cast<double>(sample.nanoseconds));
}

void Capture::addTrial(const TrialStarted& start)
{
    auto& graph = graphAt(start.graph);
    const auto nodeCount = graph.graph->nodes.size();
    const auto& result = start.outcome.result;
    if ((!start.edits.empty() && start.edits.rbegin()->first.node >= nodeCount) ||
        (result && result->errorNode >= nodeCount) || start.schedule.blockLength == 0)
        throw Error("An edit does not fit {}.", graph.graph->name);
    graph.trials.push_back({start, std::nullopt, Comparison(start.schedule)});
    m_lastTrial = std::max(m_lastTrial, start.trial);
}

void Capture::add(const Record& record)
{
    std::visit(Overloaded{
                   [&](const ProgramStarted& started) { m_program = started; },
                   [&](const ProgramEnded& ended) { m_ending = ended; },
                   [&](const GraphAdded& added) {
                       if (added.graph != m_graphs.size())
                           throw Error("Graph {} is out of order.", added.graph + 1);
                       m_graphs.emplace_back().graph = added.content;
                   },
                   [&](const GraphLocked& locked) { graphAt(locked.graph).lockReason = locked.reason; },
                   [&](const MachineProbed& probed) { m_topology = probed.topology; },
                   [&](const Launches& launches) { addLaunches(launches); },
                   [&](const TrialStarted& start) { addTrial(start); },
                   [&](const TrialEnded& end) {
                       if (auto* trial = trialIn(graphAt(end.graph).trials, end.trial))
                           trial->end = end;
                   },
               },
               record);
}

std::vector<Record> Capture::records() const
{
    constexpr std::size_t samplesPerRecord = 50'000;
    std::vector<Record> records;
    if (m_program)
        records.emplace_back(*m_program);
    if (m_topology)
        records.emplace_back(MachineProbed{m_topology});
    for (GraphId id = 0; id < m_graphs.size(); ++id) {
        const auto& graph = m_graphs[id];
        records.emplace_back(GraphAdded{id, graph.graph});
        for (const auto& trial : graph.trials) {
            records.emplace_back(trial.start);
            if (trial.end)
                records.emplace_back(*trial.end);
        }
        std::span<const Sample> rest = graph.samples;
        do {
            const auto part = rest.first(std::min(rest.size(), samplesPerRecord));
            records.emplace_back(Launches{id, graph.launches, {part.begin(), part.end()}});
            rest = rest.subspan(part.size());
        } while (!rest.empty());
        if (!graph.lockReason.empty())
            records.emplace_back(GraphLocked{id, graph.lockReason});
    }
    if (m_ending)
        records.emplace_back(*m_ending);
    return records;
}

std::string Capture::endingProblem() const
{
    if (!m_program || !m_ending)
        return {};
    const auto& name = m_program->name;
    std::string text;
    if (m_ending->signal != 0 && !m_ending->stopped) {
        constexpr std::array faults{SIGSEGV, SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
        text = fmt::format("{} {} signal {} ({}).", name,
                           std::ranges::count(faults, m_ending->signal) > 0 ? "crashed with" : "was ended by",
                           m_ending->signal, ::strsignal(m_ending->signal));
    } else if (m_ending->exitCode != 0 && !m_ending->stopped) {
        text = fmt::format("{} failed with exit code {}.", name, m_ending->exitCode);
    }
    if (std::ranges::any_of(m_graphs, &CapturedGraph::launches))
        return text;
    if (!m_graphs.empty())
        text += fmt::format(" No graph was launched: {} made {} and never ran one.", name,
                            counted(m_graphs.size(), "graph"));
    else if (text.empty())
        text = fmt::format("No graph was launched: {} made no CUDA graph and no OpenCL command buffer. Check that it "
                           "was built with graphs and that they are turned on.",
                           name);
    else
        text += " No graph was launched before that.";
    return std::string(trimmed(text));
}

} // namespace graphtune
