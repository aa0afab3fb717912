#pragma once

#include "core/structure/figures.h"
#include "core/structure/scene.h"

namespace graphtune {

/// 0xRRGGBB, for a light background.
using Rgb = std::uint32_t;

/// `share` of the way from one to the other.
Rgb blended(Rgb from, Rgb to, double share);

enum class ColourBy { Kind, Kernel, Duration, Slack, Occupancy, Attribute };

struct Colouring {
    ColourBy by = ColourBy::Kind;
    EditKind kind = Attribute::Priority;

    /// As the command line names it.
    std::string_view key() const;
    bool operator==(const Colouring&) const = default;
};

/// Every one, or those that can mean something for this graph.
std::vector<Colouring> allColourings();
std::vector<Colouring> colouringsFor(const Graph& graph, bool timed);
Colouring defaultColouring(bool timed);

struct LegendEntry {
    Rgb colour = 0;
    std::string text;
};

struct Shade {
    Rgb colour = 0;
    float strength = 0; ///< How much of the colour fills the box.
    /// The mean over the nodes that it stands for; for a group, the time of everything in it.
    std::optional<double> nanoseconds = {};
};

struct Shading {
    std::vector<Shade> boxes; ///< By BoxId.
    std::vector<Rgb> nodes;   ///< By NodeId.
    std::vector<LegendEntry> legend;
};

Shading shade(const Structure& structure, const Scene& scene, const Figures& figures, const Edits& edits,
              Colouring colouring);

/// By position in Scene::edges: whether it shows a step of the critical path.
std::vector<bool> criticalEdges(const Structure& structure, const Scene& scene, const Figures& figures);

} // namespace graphtune
