// Prints ratios between things that are timed in the same run, on synthetic shapes or on the dumps that are named.
// A first argument of "crossings", "dot" or "gc" picks one table.

#include "core/formats/open_file.h"
#include "tests/support/live_run.h"
#include "tests/viewing/curves.h"
#include "tests/viewing/measured_run.h"
#include "tests/viewing/shapes.h"

using namespace graphtune;
using namespace graphtune::test;

namespace {

class GraphBench {
public:
    explicit GraphBench(std::vector<std::string> files) : m_files(std::move(files))
    {
        m_sandbox.set("QT_QPA_PLATFORM", "offscreen");
    }

    void crossings()
    {
        fmt::print("\n| Dump | Crossings | `dot`'s | Ratio |\n|---|---|---|---|\n");
        forEachDump({200, 1000}, [&](const std::string& file) {
            Progress progress;
            const auto structure =
                std::make_shared<Structure>(openFile(file, progress).graphs().at(0).graph, Repeats::Ignore, progress);
            const auto ours =
                crossingsOf(drawnEdges({structure, unfoldedOpenings(*structure), Direction::Down, progress}));
            if (measureRun({"dot", "-Tplain", "-o", m_output, file}, dotLimit).wasStopped)
                return fmt::format("{} | unfinished after {} s |", ours, dotLimit);
            const auto dots = crossingsOf(drawnEdges(readFile(m_output)));
            return fmt::format(
                "{} | {} | {}", ours, dots,
                dots == 0 ? "" : fmt::format("{:.2f}", static_cast<double>(ours) / static_cast<double>(dots)));
        });
    }

    void againstDot()
    {
        fmt::print("\n| Dump | `dot -Tsvg` | `export --no-fold` | Window |\n|---|---|---|---|\n");
        forEachDump({5000}, [&](const std::string& file) {
            const auto dot = measureRun({"dot", "-Tsvg", "-o", m_output, file}, dotLimit);
            const auto* over = dot.wasStopped ? "over " : "";
            const auto cell = [&](const MeasuredRun& run) {
                return fmt::format("{:.3f} s, {}{:.0f}× as fast", run.seconds, over, dot.seconds / run.seconds);
            };
            return fmt::format("{}{:.1f} s | {} | {}", over, dot.seconds, cell(exportRun(file)), cell(windowRun(file)));
        });
    }

    void againstGc()
    {
        fmt::print("\n| Dump | `gc` | `export --no-fold` | Window |\n|---|---|---|---|\n");
        forEachDump({100'000}, [&](const std::string& file) {
            const double gc = medianRun({"gc", file}).seconds;
            const auto cell = [&](const MeasuredRun& run) {
                return fmt::format("{:.1f}× the time, {:.0f} MB", run.seconds / gc, run.megabytes);
            };
            return fmt::format("{:.2f} s | {} | {}", gc, cell(exportRun(file)), cell(windowRun(file)));
        });
    }

private:
    static constexpr unsigned dotLimit = 60;

    MeasuredRun exportRun(const std::string& file) const
    {
        return medianRun({shippedFile("bin/graphtune"), "export", "--no-fold", "-o", m_output, file});
    }

    MeasuredRun windowRun(const std::string& file) const
    {
        return medianRun({shippedFile("bin/graphtune-gui"), "--screenshot", m_output, file});
    }

    void forEachDump(std::initializer_list<NodeId> sizes,
                     const std::function<std::string(const std::string&)>& cellsFor)
    {
        const auto printRow = [&](const std::string& name, const std::string& file) {
            fmt::print("| {} | {} |\n", name, cellsFor(file));
            std::fflush(stdout);
        };
        for (const auto& file : m_files)
            printRow(std::filesystem::path(file).filename(), file);
        for (const auto* shape :
             m_files.empty() ? std::span<const char* const>(shapeNames) : std::span<const char* const>()) {
            for (const NodeId size : sizes) {
                writeFile(m_sandbox.path("dump.dot"), dumpOf(shapedGraph(shape, size)));
                printRow(fmt::format("{}, {} nodes", shape, size), m_sandbox.path("dump.dot"));
            }
        }
    }

    std::vector<std::string> m_files;
    Sandbox m_sandbox;
    std::string m_output = m_sandbox.path("picture.svg");
};

} // namespace

int main(int argc, char** argv)
try {
    const std::string_view table = argc > 1 ? argv[1] : "";
    const bool picksOne = table == "crossings" || table == "dot" || table == "gc";
    GraphBench bench({argv + (picksOne ? 2 : 1), argv + argc});
    if (!picksOne || table == "dot")
        bench.againstDot();
    if (!picksOne || table == "gc")
        bench.againstGc();
    if (!picksOne || table == "crossings")
        bench.crossings();
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
