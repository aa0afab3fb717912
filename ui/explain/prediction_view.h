#pragma once

#include "core/explain/explanation.h"

#include <QWidget>

namespace graphtune::explain {

/// A page with one backend's predicted result, and the reasons for it.
QWidget* makePredictionView(const Prediction& prediction, const Graph& fresh);

} // namespace graphtune::explain
