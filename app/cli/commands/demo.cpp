#include "core/session/demo.h"
#include "app/cli/experiment_run.h"

namespace graphtune {
namespace {

int runDemo(const ExperimentOptions& options)
{
    return runExperiment(demoSession(options.program, options.host), options,
                         {.edits = [](Backend backend) { return std::vector{demoSuggestion(backend)}; }, .graph = 0});
}

} // namespace

void demoCommand(Subcommand& command)
{
    auto& options = command.define<ExperimentOptions>("Run the demo, apply one edit, and say whether it helped",
                                                      "graphtune demo -- --opencl", runDemo);
    options.stopAfter = true;
    addLaunches(command, options.launches);
    addOutput(command, options.output, ownFile);
    options.addProgram(command);
}

} // namespace graphtune
