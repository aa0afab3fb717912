#include "app/cli/commands.h"

#include "core/analysis/edit_rules.h"
#include "core/base/text.h"
#include "core/formats/open_file.h"
#include "core/live/demo.h"
#include "core/live/experiment.h"

#include <csignal>

namespace graphtune {
namespace {

std::atomic<int> signalToPassOn = 0;

/// We outlive a signal so as to finish the capture. One from the terminal has reached the program by itself.
void passSignalsOn()
{
    struct sigaction action{};
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    action.sa_sigaction = [](int number, siginfo_t* origin, void*) {
        if (origin->si_code != SI_KERNEL)
            signalToPassOn = number;
    };
    for (const int number : {SIGINT, SIGTERM, SIGQUIT, SIGHUP, SIGUSR1, SIGUSR2}) {
        // What is ignored, as under nohup, has to stay ignored in the program.
        if (struct sigaction current{}; ::sigaction(number, nullptr, &current) == 0 && current.sa_handler != SIG_IGN)
            ::sigaction(number, &action, nullptr);
    }
}

struct Run {
    Capture capture;
    bool failed = false; ///< Something of ours did, and has been reported.

    int exitStatus() const
    {
        constexpr int signalBase = 128;
        const auto ending = capture.ending().value_or(ProgramEnded());
        const int programs = ending.signal != 0 ? signalBase + ending.signal : ending.exitCode;
        return programs == 0 && failed ? errorExit : programs;
    }
};

/// Runs the program to its end. `step` is called after each batch of news until it returns true or throws.
Run runProgram(SessionOptions options, const Arguments& arguments,
               std::function<bool(Session&, const Capture&)> step = {})
{
    options.captureFile = arguments.output;
    options.editable = step != nullptr;
    if (arguments.json)
        options.process.output = STDERR_FILENO;
    passSignalsOn();
    Session session(std::move(options));
    Run run;
    const auto fail = [&](std::string_view message) {
        printMessage(message);
        run.failed = true;
    };
    while (!run.capture.ending()) {
        const auto news = session.takeNews(std::chrono::milliseconds(50));
        for (const auto& record : news.records)
            run.capture.add(record);
        std::ranges::for_each(news.problems, fail);
        if (const int number = signalToPassOn.exchange(0); number != 0)
            session.signal(number);
        if (const auto problem = run.capture.endingProblem(); !problem.empty())
            printMessage(problem);
        try {
            if (step && step(session, run.capture))
                step = nullptr;
        } catch (const Error& error) {
            // The program is the user's real work, so it runs on.
            fail(error.what());
            step = nullptr;
        }
    }
    return run;
}

int runExperiment(SessionOptions options, const Arguments& arguments, ExperimentPlan plan, bool stopAfter)
{
    plan.launches = arguments.launches;
    Experiment experiment(std::move(plan));
    const auto step = [&](Session& session, const Capture& capture) {
        try {
            if (!experiment.advance(session, capture))
                return false;
        } catch (const Error&) {
            if (stopAfter)
                session.stop();
            throw;
        }
        printDocument(trialReport(experiment.graph(capture), experiment.trial(capture), arguments.style()));
        if (stopAfter)
            session.stop();
        return true;
    };
    return runProgram(std::move(options), arguments, step).exitStatus();
}

int predictOnFile(const Arguments& arguments, const std::vector<EditSpec>& specs)
{
    Progress progress;
    auto capture = openFile(arguments.file, progress);
    const auto& graphs = capture.graphs();
    if (std::max<GraphId>(arguments.graphNumber, 1) > graphs.size())
        throw Error("{} holds only {}.", arguments.file, counted(graphs.size(), "graph"));
    const auto match = std::ranges::find_if(graphs, [&](const auto& each) { return allMatch(*each.graph, specs); });
    const auto firstMatch = static_cast<GraphId>(match == graphs.end() ? 0 : match - graphs.begin());
    const auto id = arguments.graphNumber > 0 ? arguments.graphNumber - 1 : firstMatch;
    const auto& graph = *graphs[id].graph;
    const auto edits = resolveEdits(graph, specs);
    capture.add(predictTrial(capture, id, edits, arguments.nodePriority));
    if (!arguments.output.empty())
        saveCapture(capture.records(), arguments.output, progress);
    for (const auto& risk : risksOf(graph, edits))
        printMessage("Risky on a running program. " + risk);
    printDocument(trialReport(graph, graphs[id].trials.back(), arguments.style()));
    return 0;
}

} // namespace

SessionOptions userProgram(const Arguments& arguments)
{
    if (arguments.program.empty())
        throw Error("Name the program after --, as in: -- python3 train.py");
    return {.process = {.command = arguments.program}};
}

int runCapture(const Arguments& arguments)
{
    return runAndSummarize(userProgram(arguments), arguments);
}

int runAndSummarize(SessionOptions options, const Arguments& arguments)
{
    const auto run = runProgram(std::move(options), arguments);
    if (arguments.json || arguments.output.empty()) {
        printDocument(captureReport(run.capture, false, arguments.style()));
    } else if (!run.failed) {
        std::uint64_t launches = 0;
        for (const auto& graph : run.capture.graphs())
            launches += graph.launches;
        printMessage(fmt::format("Saved {} and {} to {}.", counted(run.capture.graphs().size(), "graph"),
                                 counted(launches, "launch", "launches"), arguments.output));
    }
    return run.exitStatus();
}

int runInfo(const Arguments& arguments)
{
    Progress progress;
    const auto capture = openFile(arguments.file, progress);
    printDocument(captureReport(capture, arguments.nodes, arguments.style()));
    if (const auto problem = capture.endingProblem(); !problem.empty())
        printMessage(problem);
    return 0;
}

int runApply(const Arguments& arguments)
{
    std::vector<EditSpec> specs;
    std::ranges::transform(arguments.edits, std::back_inserter(specs), EditSpec::parse);
    if (arguments.file.empty() == arguments.program.empty())
        throw Error("Give either a file, or a program after --.");
    if (!arguments.file.empty())
        return predictOnFile(arguments, specs);
    return runExperiment(userProgram(arguments), arguments,
                         {.edits = [&](Backend) { return specs; },
                          .graph = arguments.graphNumber > 0 ? std::optional(arguments.graphNumber - 1) : std::nullopt,
                          .riskConfirmed = arguments.risky},
                         false);
}

int runDemo(const Arguments& arguments)
{
    return runExperiment(demoSession(arguments.program), arguments,
                         {.edits = [](Backend backend) { return std::vector{demoSuggestion(backend)}; }, .graph = 0},
                         true);
}

int runAttributes(const Arguments& arguments)
{
    printDocument(attributeReport(arguments.style()));
    return 0;
}

} // namespace graphtune
