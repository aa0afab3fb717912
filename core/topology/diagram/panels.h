#pragma once

#include "core/topology/diagram/diagram.h"

namespace graphtune {

// Each panel is drawn at the origin, and is empty if it has nothing to show.

TopologyDiagram drawFabric(const Topology& topology);
TopologyDiagram drawDirectLinks(const Topology& topology);
TopologyDiagram drawPciTree(const Topology& topology);

/// Adds `panel` at an offset, and grows `diagram` to hold it.
void place(TopologyDiagram& diagram, TopologyDiagram panel, Point offset);

/// Straight segments through the points.
Spline polyline(std::initializer_list<Point> points);

Shape gpuShape(const Topology& topology, std::size_t gpu, Box box);

/// The GPUs, in runs that share a NUMA node.
std::vector<std::vector<std::size_t>> groupedByNuma(const Topology& topology, const std::vector<std::size_t>& gpus);

} // namespace graphtune
