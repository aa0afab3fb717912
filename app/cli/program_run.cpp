#include "app/cli/program_run.h"

#include "app/cli/caught_signals.h"
#include "app/cli/report.h"
#include "core/base/ranks.h"
#include "core/base/signals.h"
#include "core/base/text.h"
#include "core/formats/recipe_file.h"

namespace graphtune {

void ProgramOptions::addProgram(Subcommand& command)
{
    addHost(command, host);
    command.alsoReads([this] {
        return host.empty() ? filesOfProgram({.command = program, .workingDirectory = folder}) : Subcommand::Paths();
    });
}

void ProgramOptions::addPlace(Subcommand& command)
{
    addProgram(command);
    command.option("--in", folder, "The folder to start the program in");
}

CLI::Option* ProgramOptions::addRecipe(Subcommand& command)
{
    command.flag("--risky", risky, "Confirm edits that can change the program's results");
    return command.input("--recipe", recipe, "Start the program with these edits")->check(CLI::ExistingPath);
}

void ProgramOptions::addStop(Subcommand& command)
{
    command.flag("--stop", stopAfter, "Stop the program afterwards");
}

CLI::Option* addLaunches(Subcommand& command, std::uint64_t& launches, const char* help)
{
    return command.number("--launches", launches, help)->capture_default_str();
}

std::filesystem::path ownFile(const std::string& name)
{
    const auto share = ownJobShare();
    return share && share->ranks > 1 && !name.empty() ? fileOfRank(name, share->rank) : std::filesystem::path(name);
}

SessionOptions userProgram(const ProgramOptions& options)
{
    if (options.program.empty())
        throw Error("Name the program after --, as in: -- python3 train.py");
    SessionOptions start;
    start.process = {.command = options.program, .workingDirectory = options.folder};
    start.host = options.host;
    start.recipe = options.recipe.empty() ? Recipe() : readRecipe(options.recipe);
    start.recipeRiskConfirmed = options.risky;
    return start;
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

Run runProgram(SessionOptions start, const ProgramOptions& options, std::function<bool(Session&, const Capture&)> step)
{
    start.captureFile = ownFile(options.output);
    start.editable = step != nullptr;
    if (options.json)
        start.process.output = STDERR_FILENO;
    outliveSignal(SIGPIPE);
    // We outlive a signal so as to finish the capture. But while ssh connects, Ctrl-C still has to end us.
    std::optional<CaughtSignals> signals;
    if (start.host.empty())
        signals.emplace();
    Session session(start);
    if (!signals)
        signals.emplace();
    Run run;
    bool isToBeStopped = options.stopAfter;
    while (!run.capture.ending()) {
        const auto news = session.takeNews(std::chrono::milliseconds(50));
        const auto notes = run.capture.notes().size();
        auto* output = options.json ? stderr : stdout;
        // A remote program learns that its reader has gone as a local one would.
        if ((std::fwrite(news.output.data(), 1, news.output.size(), output) != news.output.size() ||
             std::fflush(output) != 0) &&
            errno == EPIPE)
            session.signal(SIGPIPE);
        for (const auto& record : news.records)
            run.capture.add(record);
        std::ranges::for_each(textsOf(std::span(run.capture.notes()).subspan(notes)), printMessage);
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

int runAndSummarize(SessionOptions start, const ProgramOptions& options)
{
    auto run = runProgram(std::move(start), options);
    if (options.json || options.output.empty()) {
        run.print(captureReport(run.capture, false, options.style()));
    } else if (!run.failed) {
        std::uint64_t launches = 0;
        for (const auto& graph : run.capture.graphs())
            launches += graph.launches;
        printMessage(fmt::format("Saved {} and {} to {}.", counted(run.capture.graphs().size(), "graph"),
                                 counted(launches, "launch", "launches"), ownFile(options.output).string()));
    }
    return run.exitStatus();
}

} // namespace graphtune
