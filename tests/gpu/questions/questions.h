#pragma once

#include "tests/gpu/questions/footprints.h"

namespace graphtune::questions {

// These three start the driver in child processes, so their caller must not have started it.
void askWhatBreaksACapture();
void askWhatACaptureLists();
void askAboutLifetimes();

void askAboutProgrammaticEdges();
void askAboutOurOwnChain();

/// Launches the graph many times, on the memory as it is now. `blocks` are those of the program's allocator, if known.
void askAboutChain(CUgraph graph, unsigned long long flags, const std::vector<Range>& blocks);

} // namespace graphtune::questions
