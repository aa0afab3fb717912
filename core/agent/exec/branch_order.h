#pragma once

#include "core/agent/exec/restorer.h"
#include "core/agent/exec/skeleton.h"
#include "core/model/edits.h"

namespace graphtune {

/// Makes the edits of the branch order. On CUDA that gives some nodes new handles, so there the graph must be a clone
/// of ours. Throws Error.
void orderBranches(const Runtime& runtime, Skeleton& skeleton, const Edits& edits, Restorer* restorer);

} // namespace graphtune
