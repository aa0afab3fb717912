#include "core/agent/opencl/rehearsals.h"

namespace graphtune {
namespace {

using namespace std::chrono_literals;
using rehearsal::Step;

/// The queue may be waiting for something that the program does only after this launch.
constexpr auto copyPatience = 250ms;
constexpr auto compilePatience = 30s;
/// A step that has nothing to compile may take this long, and so many times what it took before.
constexpr auto runPatience = 3s;
constexpr int slowestRun = 20;
/// The tuner pauses between its tries.
constexpr auto unusedLife = 60s;

std::string troubleIn(const rehearsal::Answer& answer)
{
    if (!answer.objection)
        return answer.failure;
    return answer.objection == Objection::Hang ? "The commands took too long in the rehearsal."
                                               : "The commands crashed in the rehearsal.";
}

} // namespace

bool Rehearsals::prepare(const Recording& recording, cl_command_queue queue, std::span<const cl_event> waitList,
                         std::vector<Retained<cl_event>>& reads)
try {
    m_lastUse = std::chrono::steady_clock::now();
    if (m_isCopying) {
        m_isCopying = !m_snapshot->waitFor(0ms);
    } else if (StagePlan plan(recording); !m_snapshot || plan.stage.commands != commands()) {
        end();
        m_isCopying = !m_snapshot.emplace(std::move(plan), queue, waitList, reads).waitFor(copyPatience);
    }
    return !m_isCopying;
} catch (const std::exception& error) {
    end();
    m_failure = error.what();
    return true;
}

const Snapshot& Rehearsals::snapshot() const
{
    if (!m_snapshot)
        throw Error("{}", m_failure);
    return *m_snapshot;
}

void Rehearsals::startProcess()
{
    auto& process = m_process.emplace(snapshot().descriptor());
    auto trouble = troubleIn(process.ask(encode(snapshot().stage()), compilePatience));
    const auto began = std::chrono::steady_clock::now();
    // Whatever goes wrong in this run is not the fault of an edit.
    if (trouble.empty())
        trouble = troubleIn(process.ask(encode(Step()), compilePatience));
    m_runTime = std::chrono::steady_clock::now() - began;
    if (!trouble.empty()) {
        m_process.reset();
        throw Error("{}", trouble);
    }
}

rehearsal::Answer Rehearsals::ask(const Step& step, std::chrono::nanoseconds patience)
{
    if (!m_process)
        startProcess();
    auto answer = m_process->ask(encode(step), patience);
    if (!answer.failure.empty() || answer.objection == Objection::Crash || answer.objection == Objection::Hang)
        m_process.reset();
    m_lastUse = std::chrono::steady_clock::now();
    return answer;
}

Rehearsals::Verdict Rehearsals::check(Step step, bool ownDataOnly)
{
    const auto began = std::chrono::steady_clock::now();
    auto answer = ask(step, compilePatience);
    if (answer.failure.empty() && !answer.objection && !ownDataOnly) {
        step.onRandomData = true;
        const auto took = std::chrono::steady_clock::now() - began;
        answer = ask(step, std::min<std::chrono::nanoseconds>(compilePatience, runPatience + slowestRun * took));
    }
    return answer.failure.empty() ? answer.objection : Objection::NotRehearsed;
}

Rehearsals::Verdict Rehearsals::verdictOn(NodeId node, const Value& size, bool riskConfirmed)
{
    const auto& command = commands().at(node);
    const Step ofSize{.kind = Step::Kind::Size, .edits = {{{node, Attribute::WorkGroupSize}, size}}, .node = node};
    if (riskConfirmed) {
        const auto verdict = check(ofSize, true);
        return verdict == Objection::Crash || verdict == Objection::Hang ? verdict : std::nullopt;
    }
    if (!m_orders.contains(command)) {
        const auto verdict = check({.kind = Step::Kind::Order, .node = node}, false);
        m_orders[command] = !verdict || verdict == Objection::DependsOnOrder ? verdict : Objection::NotRehearsed;
    }
    if (const auto verdict = m_orders[command])
        return verdict;
    const auto known = m_sizes.find({command, size});
    return known != m_sizes.end() ? known->second
                                  : m_sizes.emplace(std::pair(command, size), check(ofSize, false)).first->second;
}

std::vector<RuledOut> Rehearsals::judge(const Edits& edits, bool riskConfirmed)
{
    std::vector<RuledOut> ruledOut;
    for (const auto& [key, size] : edits)
        if (const auto objection = verdictOn(key.node, size, riskConfirmed))
            ruledOut.push_back({key.node, size, *objection});
    return ruledOut;
}

std::vector<std::vector<NodeSpan>> Rehearsals::time(const Edits& edits, std::uint64_t runs)
{
    auto answer = ask({.edits = edits, .runs = runs}, compilePatience + m_runTime * runs);
    if (const auto trouble = troubleIn(answer); !trouble.empty())
        throw Error("{}", trouble);
    return std::move(answer.runs);
}

void Rehearsals::end()
{
    m_process.reset();
    m_snapshot.reset();
    m_isCopying = false;
}

void Rehearsals::endIfUnused()
{
    if (m_snapshot && std::chrono::steady_clock::now() > m_lastUse + unusedLife)
        end();
}

} // namespace graphtune
