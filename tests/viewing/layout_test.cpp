#include "tests/unit/graphs.h"
#include "tests/viewing/curves.h"
#include "tests/viewing/helpers.h"

namespace graphtune::test {
namespace {

bool encloses(const Box& outer, const Box& inner)
{
    return inner.corner.x >= outer.corner.x && inner.corner.y >= outer.corner.y &&
           inner.corner.x + inner.size.width <= outer.corner.x + outer.size.width &&
           inner.bottom().y <= outer.bottom().y;
}

Picture pictureOf(const std::shared_ptr<const Structure>& structure, Openings openings, Direction direction)
{
    Progress progress;
    return {structure, std::move(openings), direction, progress};
}

/// A curve stays within the rectangle of its ends, so it is enough that no box meets that.
void checkPicture(const Picture& picture)
{
    const auto& [nodes, edges, size] = picture.layout;
    const auto& boxes = picture.scene.boxes;
    std::vector<Segment> corners;
    corners.reserve(nodes.size());
    for (BoxId id = 0; id < nodes.size(); ++id)
        corners.push_back({nodes[id].corner, {nodes[id].corner.x + nodes[id].size.width, nodes[id].bottom().y}, id});
    const SegmentIndex index(corners);
    // Only the frames around `inside` may lie there, and `own` with its contents.
    const auto requireFree = [&](Point a, Point b, BoxId inside, std::optional<BoxId> own) {
        constexpr double hair = 0.01;
        const Box area{{std::min(a.x, b.x), std::min(a.y, b.y)}, {std::abs(a.x - b.x), std::abs(a.y - b.y)}};
        RC_ASSERT(encloses(boxes[inside].parent ? nodes[*boxes[inside].parent] : Box{{}, size}, area));
        index.visit(area, {}, nullptr, [&](const Segment& box) {
            const bool onlyTouches = box.to.x < area.corner.x + hair || box.from.x > std::max(a.x, b.x) - hair ||
                                     box.to.y < area.corner.y + hair || box.from.y > std::max(a.y, b.y) - hair;
            const bool holdsIt = box.id < inside && inside < boxes[box.id].end;
            const bool isPartOfIt = own && *own <= box.id && box.id < boxes[*own].end;
            if (!onlyTouches && !holdsIt && !isPartOfIt)
                RC_FAIL(fmt::format("Box {} is in the way at {}, {}", box.id, a.x, a.y));
        });
    };
    for (const auto& box : corners)
        requireFree(box.from, box.to, box.id, box.id);
    const auto along = picture.direction == Direction::Down ? &Point::y : &Point::x;
    for (std::size_t id = 0; id < edges.size(); ++id) {
        const auto& edge = picture.scene.edges[id];
        RC_ASSERT(encloses(nodes[edge.from], {edges[id].front(), {}}));
        RC_ASSERT(encloses(nodes[edge.to], {edges[id].back(), {}}));
        RC_ASSERT((edges[id].front().*along) < (edges[id].back().*along));
        for (std::size_t at = 1; at < edges[id].size(); ++at)
            requireFree(edges[id][at - 1], edges[id][at], edge.from, std::nullopt);
    }
}

TEST(Layout, NoBoxesOverlapAndNoEdgeRunsThroughOne)
{
    EXPECT_TRUE(rc::check([](unsigned seed, bool isDown) {
        const auto structure = structureOf(seed % 2 == 0 ? randomGraph(seed / 2, seed % 120)
                                                         : copiesOf(randomGraph(seed / 2, seed % 14), 5, seed % 3 > 0));
        const auto direction = isDown ? Direction::Down : Direction::Right;
        const auto picture = pictureOf(structure, randomOpenings(*structure, seed), direction);
        checkPicture(picture);
        RC_ASSERT(picture.layout ==
                  pictureOf(structureOf(*structure->graph), picture.scene.openings, direction).layout);
    }));
}

TEST(Layout, NorInAnyShapeOfAnySize)
{
    for (const auto* shape : shapeNames) {
        for (const NodeId size : {40, 1500}) {
            const auto structure = structureOf(shapedGraph(shape, size, size));
            const auto direction = size == 40 ? Direction::Right : Direction::Down;
            EXPECT_NO_THROW(checkPicture(pictureOf(structure, unfoldedOpenings(*structure), direction)))
                << shape << size;
        }
    }
}

TEST(Layout, LeavesNoCrossingWhereNoneIsNeeded)
{
    for (const auto* shape : {"blocks", "fan", "tree", "wavefront"}) {
        const auto structure = structureOf(shapedGraph(shape, 144));
        EXPECT_EQ(crossingsOf(drawnEdges(pictureOf(structure, unfoldedOpenings(*structure), Direction::Down))), 0)
            << shape;
    }
    auto complete = kernelsNamed(4, [](NodeId) { return "k"; });
    complete.edges = {{0, 2}, {0, 3}, {1, 2}, {1, 3}};
    EXPECT_EQ(crossingsOf(drawnEdges(pictureOf(structureOf(complete), {}, Direction::Down))), 1);
}

TEST(Layout, CanBeCancelled)
{
    Progress progress;
    progress.cancel();
    const auto structure = structureOf(shapedGraph("streams", 300));
    EXPECT_THROW(Picture(structure, unfoldedOpenings(*structure), Direction::Down, progress), Cancelled);
    EXPECT_THROW(Structure(structure->graph, Repeats::Fold, progress), Cancelled);
}

TEST(SegmentIndex, FindsWhatASearchOfAllFindsAndMergesWhatFallsOnOnePixel)
{
    EXPECT_TRUE(rc::check([](unsigned seed) {
        std::mt19937 random(seed);
        std::vector<Segment> all;
        std::set<std::uint32_t> expected;
        for (std::uint32_t id = 0; id < seed % 300; ++id) {
            const Point from{static_cast<double>(random() % 100), static_cast<double>(random() % 100)};
            all.push_back({from, {from.x + 5, from.y + 5}, id});
            if (from.x >= 15 && from.x <= 60 && from.y >= 25 && from.y <= 50)
                expected.insert(id);
        }
        const SegmentIndex index(all);
        std::set<std::uint32_t> found;
        const auto collect = [&](const Segment& segment) { found.insert(segment.id); };
        index.visit({{20, 30}, {40, 20}}, {}, nullptr, collect);
        RC_ASSERT(found == expected);

        RC_PRE(!all.empty());
        std::vector<float> weights(all.size());
        weights[seed / 300 % all.size()] = 1;
        const auto leaders = index.leadersBy(weights);
        found.clear();
        index.visit({{0, 0}, {200, 200}}, {200, 200}, &leaders, collect);
        RC_ASSERT(found == std::set{static_cast<std::uint32_t>(seed / 300 % all.size())});
    }));
}

} // namespace
} // namespace graphtune::test
