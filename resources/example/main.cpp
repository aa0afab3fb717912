// Prints the critical path of each graph in a capture, a dump or a trace.

#include "core/formats/open_file.h"
#include "core/structure/figures.h"
#include "core/structure/names.h"

int main(int argc, char** argv)
try {
    if (argc != 2)
        throw graphtune::Error("Usage: critical-path FILE");
    graphtune::Progress progress;
    const auto capture = graphtune::openFile(argv[1], progress);
    for (const auto& captured : capture.graphs()) {
        const auto& graph = *captured.graph;
        const graphtune::Figures figures(graph, graphtune::sampledLaunches(captured));
        fmt::print("{}\n", graph.name);
        for (const auto node : figures.paths.criticalPath)
            fmt::print("  {}\n", graphtune::shortName(graph.nodes[node]));
    }
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
}
