#include "app/cli/program_run.h"

#include "app/cli/caught_signals.h"
#include "core/base/signals.h"
#include "core/base/text.h"
#include "core/formats/recipe_file.h"

namespace graphtune {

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

void Run::fail(std::string_view message)
{
    printMessage(message);
    failed = true;
}

void Run::print(const std::string& document)
try {
    printDocument(document);
} catch (const Error& error) {
    fail(error.what());
}

int Run::exitStatus() const
{
    const auto ending = capture.ending().value_or(ProgramEnded());
    // Being ended by our own --stop is no failure of the program's.
    const int programs = ending.signal == 0                           ? ending.exitCode
                         : ending.stopped && ending.signal == SIGTERM ? 0
                                                                      : -ending.signal;
    return programs == 0 && failed ? errorExit : programs;
}

Run runProgram(SessionOptions options, const Arguments& arguments, std::function<bool(Session&, const Capture&)> step)
{
    options.captureFile = ownFile(arguments.output);
    options.editable = step != nullptr;
    if (arguments.json)
        options.process.output = STDERR_FILENO;
    outliveSignal(SIGPIPE);
    // We outlive a signal so as to finish the capture. But while ssh connects, Ctrl-C still has to end us.
    std::optional<CaughtSignals> signals;
    if (options.host.empty())
        signals.emplace();
    Session session(options);
    if (!signals)
        signals.emplace();
    Run run;
    bool isToBeStopped = arguments.stopAfter;
    while (!run.capture.ending()) {
        const auto news = session.takeNews(std::chrono::milliseconds(50));
        const auto notes = run.capture.notes().size();
        auto* output = arguments.json ? stderr : stdout;
        // A remote program learns that its reader has gone as a local one would.
        if ((std::fwrite(news.output.data(), 1, news.output.size(), output) != news.output.size() ||
             std::fflush(output) != 0) &&
            errno == EPIPE)
            session.signal(SIGPIPE);
        for (const auto& record : news.records)
            run.capture.add(record);
        std::ranges::for_each(std::span(run.capture.notes()).subspan(notes), printMessage);
        for (const auto& problem : news.problems)
            run.fail(problem);
        for (const int number : signals->take())
            session.signal(number);
        if (const auto problem = run.capture.endingProblem(); !problem.empty())
            printMessage(problem);
        try {
            if (step && step(session, run.capture))
                step = nullptr;
        } catch (const std::exception& error) {
            // The program is the user's real work, so it runs on unless it was to be stopped anyway.
            run.fail(error.what());
            step = nullptr;
        }
        if (!step && std::exchange(isToBeStopped, false))
            session.stop();
    }
    return run;
}

int runAndSummarize(SessionOptions options, const Arguments& arguments)
{
    auto run = runProgram(std::move(options), arguments);
    if (arguments.json || arguments.output.empty()) {
        run.print(captureReport(run.capture, false, arguments.style()));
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
