#include "ui/graph/stepping.h"

#include "ui/common/geometry.h"

namespace graphtune {

BoxId firstPlainBox(const Scene& scene, BoxId box)
{
    while (scene.boxes[box].isFrame)
        ++box;
    return box;
}

std::optional<BoxId> boxTowards(const Drawing& drawing, BoxId from, Qt::Key key)
{
    const auto& picture = *drawing.picture;
    const auto& scene = picture.scene;
    const bool isDown = picture.direction == Direction::Down;
    const bool isOnward = key == Qt::Key_Down || key == Qt::Key_Right;
    const auto offsetOf = [&](BoxId box) {
        const auto way = toRect(picture.layout.nodes[box]).center() - toRect(picture.layout.nodes[from]).center();
        return isDown ? way.x() : way.y();
    };
    const auto distanceOf = [&](BoxId box) { return std::abs(offsetOf(box)); };

    if ((key == Qt::Key_Up || key == Qt::Key_Down) == isDown) {
        const auto& neighbours = isOnward ? drawing.edges.after : drawing.edges.before;
        std::optional box = from;
        while (box && neighbours[*box].empty())
            box = scene.boxes[*box].parent;
        if (!box)
            return std::nullopt;
        const BoxId next = std::ranges::min(neighbours[*box], {}, distanceOf);
        return isOnward ? firstPlainBox(scene, next) : scene.boxes[next].end - 1;
    }
    const auto own = picture.headingOf(from);
    const auto whole = picture.layout.size;
    const Box row = isDown ? Box{{0, own.corner.y}, {whole.width, own.size.height}}
                           : Box{{own.corner.x, 0}, {own.size.width, whole.height}};
    std::optional<BoxId> nearest;
    drawing.boxes.visit(row, {}, nullptr, [&](const Segment& box) {
        if (offsetOf(box.id) * (isOnward ? 1 : -1) > 0 && (!nearest || distanceOf(box.id) < distanceOf(*nearest)))
            nearest = box.id;
    });
    return nearest;
}

} // namespace graphtune
