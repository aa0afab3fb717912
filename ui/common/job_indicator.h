#pragma once

#include "ui/common/job.h"

#include <QWidget>

namespace graphtune {

/// A job's title, progress and a button to cancel it. It appears only for work that takes a noticeable time.
QWidget* makeJobIndicator(Job& job);

} // namespace graphtune
