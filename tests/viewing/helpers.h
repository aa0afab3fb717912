#pragma once

#include "core/base/files.h"
#include "core/formats/open_file.h"
#include "core/layout/picture.h"
#include "tests/support/checks.h"
#include "tests/viewing/shapes.h"

#include <rapidcheck.h>

namespace graphtune::test {

inline std::shared_ptr<const Structure> structureOf(Graph graph)
{
    Progress progress;
    return std::make_shared<Structure>(std::make_shared<Graph>(std::move(graph)), Repeats::Fold, progress);
}

/// A kernel for each letter, one after the other.
inline Graph chainOf(std::string_view letters)
{
    auto graph = kernelsNamed(letters.size(), [&](NodeId id) { return std::string(1, letters[id]); });
    for (NodeId id = 1; id < letters.size(); ++id)
        graph.edges.push_back({id - 1, id});
    return graph;
}

inline std::string repeated(const std::string& text, int count)
{
    std::string all;
    while (count-- > 0)
        all += text;
    return all;
}

/// Copies of `block`, either each after the one before or side by side.
inline Graph copiesOf(const Graph& block, NodeId count, bool inSeries)
{
    const auto size = static_cast<NodeId>(block.nodes.size());
    auto graph = kernelsNamed(1, [](NodeId) { return "start"; });
    NodeId joint = 0;
    for (NodeId copy = 0; copy < count; ++copy) {
        const auto first = static_cast<NodeId>(graph.nodes.size());
        for (const auto& node : block.nodes) {
            auto& added = graph.nodes.emplace_back(node);
            if (node.parent)
                added.parent = first + *node.parent;
        }
        for (const auto& edge : block.edges)
            graph.edges.push_back({first + edge.from, first + edge.to, edge.kind});
        graph.nodes.push_back(graph.nodes[0]);
        graph.nodes.back().name = "join";
        for (NodeId id = first; id < first + size; ++id)
            if (!graph.nodes[id].parent)
                graph.edges.insert(graph.edges.end(), {{joint, id}, {id, first + size}});
        joint = inSeries ? first + size : 0;
    }
    return graph;
}

inline Capture openedFile(const std::filesystem::path& path)
{
    Progress progress;
    return openFile(path, progress);
}

inline Capture openedText(const std::string& text)
{
    const PrivateDirectory scratch;
    writeFile(scratch.path() / "file", text);
    return openedFile(scratch.path() / "file");
}

/// Any opening that each group can have.
inline Openings randomOpenings(const Structure& structure, unsigned seed)
{
    std::mt19937 random(seed);
    Openings openings;
    for (const auto& group : structure.groups) {
        auto opening = Opening::Closed;
        for (auto steps = random() % 4; steps-- > 0;)
            opening = opened(group, opening);
        openings.push_back(group.count > 1 && random() % 6 == 0 ? Opening::Dissolved : opening);
    }
    return openings;
}

} // namespace graphtune::test
