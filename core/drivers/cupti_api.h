#pragma once

#include "core/drivers/library.h"

#include <cupti.h>

namespace graphtune {

/// Loads CUPTI on first use, preferring one that the process has. Throws Error.
const Library& cupti();

#define CUPTI(name) GRAPHTUNE_FROM(cupti(), name)

/// CUPTI 12.0's record. Later versions only add fields to its end.
using KernelRecord = CUpti_ActivityKernel9;

/// The buffer goes to std::free once it is read.
void CUPTIAPI provideCuptiBuffer(std::uint8_t** buffer, std::size_t* size, std::size_t* maxRecords);

} // namespace graphtune
