#pragma once

#include "core/base/clock.h"

#include <cstdio>

/// For bench-overhead: does one slice of work for each line of input, and prints how many nanoseconds it took.
inline void serveSlices(int launches, auto launchAndWait)
{
    for (int c = 0; (c = std::getchar()) != EOF;) {
        if (c != '\n')
            continue;
        const auto began = graphtune::steadyNanoseconds();
        for (int launch = 0; launch < launches; ++launch)
            launchAndWait();
        std::printf("%llu\n", static_cast<unsigned long long>(graphtune::steadyNanoseconds() - began));
        std::fflush(stdout);
    }
}
