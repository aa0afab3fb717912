#include "app/cli/report.h"
#include "app/cli/subcommand.h"
#include "core/formats/open_together.h"

namespace graphtune {
namespace {

struct InfoOptions : CommonOptions {
    std::vector<std::string> files;
    bool nodes = false;
};

int runInfo(const InfoOptions& options)
{
    ShownProgress progress("Reading");
    const auto opened = openTogether(Subcommand::Paths(options.files.begin(), options.files.end()), progress);
    if (!opened.problems.empty())
        throw Error("{}", opened.problems[0]);
    if (opened.captures.size() > 1)
        throw Error("{} and {} are not different ranks of one job. Give one at a time.", opened.captures[0].first,
                    opened.captures[1].first);
    const auto& capture = opened.captures.at(0).second;
    printDocument(captureReport(capture, options.nodes, options.style()));
    std::ranges::for_each(textsOf(capture.notes()), printMessage);
    if (const auto problem = capture.endingProblem(); !problem.empty())
        printMessage(problem);
    return 0;
}

} // namespace

void infoCommand(Subcommand& command)
{
    auto& options = command.define<InfoOptions>("Summarize a capture, a graph dump or a trace",
                                                "graphtune info --nodes run.graphtune", runInfo);
    command.input("FILE", options.files, "One file, or those of a job's ranks")->required();
    command.flag("--nodes", options.nodes, "List every node");
}

} // namespace graphtune
