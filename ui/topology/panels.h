#pragma once

#include "ui/topology/machine.h"

#include <QWidget>

namespace graphtune {

/// The matrix with its choice of metric, over the facts of what is selected.
QWidget* makeMatrixPanel(Machine& machine);

/// The best GPUs for a job, the findings, and the nearest NICs.
QWidget* makeAnswersPanel(Machine& machine);

} // namespace graphtune
