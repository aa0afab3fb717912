#pragma once

#include "core/topology/diagram/diagram.h"
#include "core/tuning/comparison.h"

#include <QColor>

namespace graphtune {

enum class Role { Canvas, Text, QuietText, Line, Selection, Original, Variant, Good, Bad, Caution };

/// Follows the system's palette, light or dark.
QColor colour(Role role);
QColor colour(NodeKind kind);
QColor colour(Verdict verdict);
QColor colour(Ink ink);

/// The canvas with a little of `ink` in it.
QColor tinted(const QColor& ink, float share);

} // namespace graphtune
