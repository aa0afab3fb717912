#include "app/cli/program_run.h"

#include "core/base/text.h"
#include "core/formats/recipe_file.h"

#include <csignal>

namespace graphtune {
namespace {

std::atomic<int> signalToPassOn = 0;
std::atomic<bool> programSharesTerminal = true;

/// We outlive a signal so as to finish the capture. One from the terminal has reached a local program by itself.
void passSignalsOn()
{
    struct sigaction action{};
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    action.sa_sigaction = [](int number, siginfo_t* origin, void*) {
        if (origin->si_code != SI_KERNEL || !programSharesTerminal)
            signalToPassOn = number;
    };
    for (const int number : {SIGINT, SIGTERM, SIGQUIT, SIGHUP, SIGUSR1, SIGUSR2}) {
        // What is ignored, as under nohup, has to stay ignored in the program.
        if (struct sigaction current{}; ::sigaction(number, nullptr, &current) == 0 && current.sa_handler != SIG_IGN)
            ::sigaction(number, &action, nullptr);
    }
}

} // namespace

SessionOptions userProgram(const Arguments& arguments)
{
    if (arguments.program.empty())
        throw Error("Name the program after --, as in: -- python3 train.py");
    SessionOptions options;
    options.process = {.command = arguments.program, .workingDirectory = arguments.folder};
    options.host = arguments.host;
    options.tracedLaunches = arguments.tracedLaunches;
    options.recipe = arguments.recipe.empty() ? Recipe() : readRecipe(arguments.recipe);
    options.recipeRiskConfirmed = arguments.risky;
    return options;
}

std::filesystem::path ownFile(const std::string& name)
{
    const auto share = ownJobShare();
    return share && share->ranks > 1 ? fileOfRank(name, share->rank) : std::filesystem::path(name);
}

int Run::exitStatus() const
{
    constexpr int signalBase = 128;
    const auto ending = capture.ending().value_or(ProgramEnded());
    // Being ended by our own --stop is no failure of the program's.
    const int programs = ending.signal == 0                           ? ending.exitCode
                         : ending.stopped && ending.signal == SIGTERM ? 0
                                                                      : signalBase + ending.signal;
    return programs == 0 && failed ? errorExit : programs;
}

Run runProgram(SessionOptions options, const Arguments& arguments, std::function<bool(Session&, const Capture&)> step)
{
    options.captureFile = arguments.output.empty() ? std::filesystem::path() : ownFile(arguments.output);
    options.editable = step != nullptr;
    if (arguments.json)
        options.process.output = STDERR_FILENO;
    // While ssh connects, or asks for a password, Ctrl-C still has to end us.
    programSharesTerminal = options.host.empty();
    if (programSharesTerminal)
        passSignalsOn();
    Session session(options);
    passSignalsOn();
    Run run;
    const auto fail = [&](std::string_view message) {
        printMessage(message);
        run.failed = true;
    };
    while (!run.capture.ending()) {
        const auto news = session.takeNews(std::chrono::milliseconds(50));
        const auto notes = run.capture.notes().size();
        auto* output = arguments.json ? stderr : stdout;
        std::fwrite(news.output.data(), 1, news.output.size(), output);
        std::fflush(output);
        for (const auto& record : news.records)
            run.capture.add(record);
        std::ranges::for_each(std::span(run.capture.notes()).subspan(notes), printMessage);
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
                                 counted(launches, "launch", "launches"), ownFile(arguments.output).string()));
    }
    return run.exitStatus();
}

} // namespace graphtune
