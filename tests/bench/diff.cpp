// Times `graphtune diff` against opening the same two dumps, rates its answers, and times the doctor.
// All graphs are synthetic.

#include "core/explain/doctor/doctor.h"
#include "tests/bench/timing.h"
#include "tests/explain/runs.h"

using namespace graphtune;
using namespace graphtune::test;

namespace {

constexpr NodeId largeGraph = 50'000;

/// Of 14 kernels that repeat.
Graph shaped(std::string_view shape, NodeId count, unsigned seed = 1)
{
    std::mt19937 random(seed);
    Graph graph;
    for (NodeId node = 0; node < count; ++node) {
        graph.nodes.push_back(nodeOfKind(NodeKind::Kernel, fmt::format("stage{}", (seed == 1 ? node : random()) % 14)));
        std::set<NodeId> steps{1};
        if (shape == "layers" && node % 14 >= 2 && node % 14 <= 4)
            steps = node % 14 == 4 ? std::set<NodeId>{1, 2, 3} : std::set{node % 14};
        else if (shape == "streams")
            steps = {4, random() % 3 == 0 ? static_cast<NodeId>(1 + random() % 40) : 4};
        else if (shape == "fan")
            steps = {node};
        for (const NodeId step : steps)
            if (step > 0 && step <= node)
                graph.edges.push_back({node - step, node});
    }
    return graph;
}

/// Each splits an edge. They are written where they run, so all later nodes get other numbers.
std::vector<NodeId> insertNodes(Graph& graph, std::size_t count)
{
    std::mt19937 random(2);
    std::vector<NodeId> order(graph.nodes.size());
    std::iota(order.begin(), order.end(), 0);
    for (; count > 0; --count) {
        const auto added = static_cast<NodeId>(graph.nodes.size());
        graph.nodes.push_back(graph.nodes[random() % 14]);
        const auto target = std::exchange(graph.edges[random() % graph.edges.size()].to, added);
        graph.edges.push_back({added, target});
        order.insert(std::ranges::find(order, target), added);
    }
    return order;
}

void writeDump(const std::string& path, const Graph& graph, const std::vector<NodeId>& order)
{
    std::string text = "digraph dot {\nsubgraph cluster_1 {\n";
    for (const NodeId node : order)
        text += fmt::format(R"("graph_1_node_{0}"[shape="record" label="{{KERNEL
| {{ID | {0} | {1}\<\<\<64,256,0\>\>\>}}
| {{{{node handle | func handle}} | {{0x{0:016X} | 0x10}}}}
| {{cooperative | 0}}
| {{priority | 0}}
}}"];
)",
                            node, graph.nodes[node].name);
    for (const auto& edge : graph.edges)
        text += fmt::format("\"graph_1_node_{}\" -> \"graph_1_node_{}\";\n", edge.from, edge.to);
    writeFile(path, text + "}\n}\n");
}

void timeDiffs(const PrivateDirectory& scratch)
{
    std::fflush(stdout);
    const std::string program = shippedFile("bin/graphtune");
    const std::string oldFile = scratch.path() / "old.dot";
    const std::string newFile = scratch.path() / "new.dot";
    fmt::print("\n| Graph | New graph | Found | Opening both | `diff` | Ratio |\n|---|---|---|---|---|---|\n");
    for (const auto* shape : {"chain", "layers", "streams", "fan"}) {
        auto old = shaped(shape, largeGraph);
        writeDump(oldFile, old, insertNodes(old, 0));
        for (const std::string_view change : {"1 inserted", "50 inserted", "1 inserted, shuffled", "unrelated"}) {
            auto fresh = change == "unrelated" ? shaped(shape, largeGraph, 2) : old;
            auto order = insertNodes(fresh, leadingNumber(change).value_or(0));
            if (change.ends_with("shuffled"))
                std::ranges::shuffle(order, std::mt19937(3));
            writeDump(newFile, fresh, order);
            double opening = INFINITY;
            double diffing = INFINITY;
            for (int run = 0; run < 3; ++run) {
                opening = std::min(opening, secondsFor({.command = {program, "info", oldFile}}) +
                                                secondsFor({.command = {program, "info", newFile}}));
                diffing = std::min(diffing, secondsFor({.command = {program, "diff", oldFile, newFile}}));
            }
            const auto report = runToEnd({.command = {program, "diff", oldFile, newFile}}).output;
            fmt::print("| {} | {} | {} | {:.2f} s | {:.2f} s | {:.2f} |\n", shape, change, split(report, "\n").at(2),
                       opening, diffing, diffing / opening);
            std::fflush(stdout);
        }
    }
}

void rateDiffs()
{
    constexpr unsigned cases = 1000;
    fmt::print(
        "| Kernel names | Changes | Exactly those | Others, no more in number | More |\n|---|---|---|---|---|\n");
    for (const unsigned names : {0, 14, 3, 1}) {
        for (const int changes : {1, 4}) {
            std::array<int, 3> counts{};
            // Other seeds than those of the tests.
            for (unsigned seed = 1'000'000; seed < 1'000'000 + cases; ++seed) {
                RandomCase random(seed, 2 + seed % 60, names);
                for (int made = 0; made < changes; ++made)
                    random.change();
                if (seed % 7 < 3)
                    random.reorder();
                const auto found = changesFound(explained(random.old, random.fresh).diff);
                ++counts.at(found == random.made() ? 0 : found.size() <= random.made().size() ? 1 : 2);
            }
            fmt::print("| {} | {} | {} | {} | {} |\n", names == 0 ? "All distinct" : std::to_string(names), changes,
                       counts[0], counts[1], counts[2]);
        }
    }
}

void timeDoctor()
{
    constexpr GraphId graphs = 2000;
    auto layers = shaped("layers", 2000);
    layers.device = madeUpDevice();
    const StoredGraph graph(PackedGraph::from(layers));
    MadeUpRun run;
    for (GraphId id = 0; id < graphs; ++id) {
        run.capture.add(GraphAdded{id, graph, {}, atSecond(1), 1000});
        run.launch(id, 1, 11);
    }
    const auto milliseconds = [](const auto& work) {
        const auto start = std::chrono::steady_clock::now();
        work();
        return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
    };
    Doctor doctor;
    Progress progress;
    fmt::print("\n| 2,000 graphs of 2,000 nodes | On the window's thread | In the background |\n|---|---|---|\n");
    for (const auto* look : {"The first look", "Each second after"}) {
        const double before = milliseconds([&] { (doctor = Doctor(doctor)).catchUp(run.capture); });
        const double background = milliseconds([&] { doctor.examine(progress); });
        fmt::print("| {} | {:.1f} ms | {:.1f} ms |\n", look, before + milliseconds([&] { doctor.findings(); }),
                   background);
        for (GraphId id = 0; id < graphs; ++id)
            run.launch(id, 11, 12);
    }
}

} // namespace

int main()
try {
    rateDiffs();
    timeDoctor();
    timeDiffs(PrivateDirectory());
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
