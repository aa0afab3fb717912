#include "app/cli/cancellable.h"
#include "app/cli/subcommand.h"
#include "app/cli/topology_report.h"
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/formats/open_file.h"
#include "core/session/machine.h"
#include "core/topology/diagram/diagram.h"

namespace graphtune {
namespace {

struct TopoOptions : CommonOptions {
    std::vector<std::string> files;
    std::vector<std::string> compareWith;
    std::string host;
    std::string output;
    std::size_t best = 0;
    int timeLimit = 30;
    bool measure = false;
    bool svg = false;
};

/// Also adds up what one launch of each of the files' graphs copies between GPUs.
Topology topologyOf(const std::vector<std::string>& files, std::map<GpuPair, std::uint64_t>* copies = nullptr)
{
    Topology topology;
    Progress progress;
    std::vector<Capture> captures;
    captures.reserve(files.size());
    for (const auto& file : files)
        captures.push_back(addTopologyFile(topology, file == "-" ? "/dev/stdin" : file, progress));
    if (!copies)
        return topology;
    for (const auto& capture : captures)
        for (const auto& graph : capture.graphs())
            for (const auto& [pair, bytes] : copiesBetweenGpus(topology, *graph.graph.borrow()))
                (*copies)[pair] += bytes;
    return topology;
}

int runTopo(const TopoOptions& options)
{
    if (options.measure && !options.files.empty())
        throw Error("Only this machine can be measured; leave the files out.");
    if (!options.host.empty() && !options.files.empty())
        throw Error("Give either files, or a host to probe.");
    const MachineProbe probe{
        .measure = options.measure, .patience = std::chrono::seconds(options.timeLimit), .host = options.host};
    TopologyQuestions questions;
    const auto topology = !options.files.empty()
                              ? topologyOf(options.files, &questions.copies)
                              : withProgress(probe.measure ? "Measuring" : "Probing",
                                             [&](Progress& progress) { return probeMachine(probe, progress); });
    if (options.best > 0)
        questions.choice = bestGpus(topology, options.best);
    if (!options.compareWith.empty())
        questions.differences = compareTopologies(topology, topologyOf(options.compareWith));
    if (lowered(options.output).ends_with(".svg"))
        writeFile(options.output, toSvg(drawTopology(topology, questions.copies)));
    else if (!options.output.empty())
        saveTopology(topology, options.output);
    printDocument(options.svg ? toSvg(drawTopology(topology, questions.copies))
                              : topologyReport(topology, questions, options.style()));
    return 0;
}

} // namespace

void topoCommand(Subcommand& command)
{
    auto& options = command.define<TopoOptions>(
        "Show this machine's interconnect, or a saved one",
        "graphtune topo --measure -o machine.graphtune\n  nvidia-smi topo -m | graphtune topo --best 4 -", runTopo);
    command.input("FILE", options.files, "Captures or tools' output about one machine; - is standard input");
    command.flag("--measure", options.measure, "Time copies between the GPUs and with the host, and check the bytes");
    command.number("--best", options.best, "Print the line that gives a job the best N GPUs");
    command.input("--compare", options.compareWith, "Say how this other topology differs")->allow_extra_args(false);
    command.flag("--svg", options.svg, "Print the diagram")->excludes("--json");
    command.number("--time-limit", options.timeLimit, "Seconds after which a silent probe counts as hung", 1, 3600)
        ->capture_default_str();
    addHost(command, options.host);
    addOutput(command, options.output)
        ->description("Also save the diagram, if the name ends in .svg, or else a capture");
}

} // namespace graphtune
