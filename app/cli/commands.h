#pragma once

#include "app/cli/report.h"

#include <filesystem>

namespace graphtune {

struct Arguments {
    std::vector<std::string> program; ///< After "--".
    std::string file;
    std::string output;
    std::vector<std::string> edits;
    GraphId graphNumber = 0; ///< From 1; 0 for "choose one".
    std::uint64_t launches = 400;
    bool json = false;
    bool nodes = false;
    bool risky = false;
    bool nodePriority = false;

    Style style() const { return json ? Style::Json : Style::Text; }
};

constexpr int errorExit = 2;

// Each returns the exit status, or throws Error.
int runCapture(const Arguments& arguments);
int runInfo(const Arguments& arguments);
int runApply(const Arguments& arguments);
int runDemo(const Arguments& arguments);
int runAttributes(const Arguments& arguments);

} // namespace graphtune
