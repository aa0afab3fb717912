#include "app/cli/program_run.h"
#include "app/cli/report.h"

namespace graphtune {
namespace {

int runWithRecipe(const ProgramOptions& options)
{
    auto start = userProgram(options);
    start.timed = false;
    auto run = runProgram(start, options);
    if (options.json)
        run.print(captureReport(run.capture, false, Style::Json));
    return run.exitStatus();
}

} // namespace

void runCommand(Subcommand& command)
{
    auto& options =
        command.define<ProgramOptions>("Run a program with a recipe's edits, and no timing",
                                       "graphtune run --recipe server.recipe.json -- ./server", runWithRecipe);
    options.addRecipe(command)->required();
    options.addPlace(command);
}

} // namespace graphtune
