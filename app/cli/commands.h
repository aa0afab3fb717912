#pragma once

#include "app/cli/report.h"
#include "core/session/session.h"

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
    bool allRanks = false;
    std::string host;
    std::string folder;
    std::string recipe;
    std::string recipeToSave;
    std::uint64_t tracedLaunches = 0;

    std::vector<std::string> values;
    double thresholdPercent = 5;
    bool launchesGiven = false;
    bool windows = false;
    bool timesNodes = false;
    bool fresh = false;
    bool stopAfter = false;

    std::vector<std::string> files;
    std::vector<std::string> compareWith;
    std::size_t best = 0;
    int timeLimit = 30;
    bool measure = false;
    bool svg = false;

    std::map<SplitMode, std::string> splits;
    int device = -1;
    std::size_t part = 0;
    bool scale = false;

    Style style() const { return json ? Style::Json : Style::Text; }
};

constexpr int errorExit = 2;

// Each returns the exit code or, negated, the signal to end by; or it throws Error.
int runCapture(const Arguments& arguments);
int runInfo(const Arguments& arguments);
int runApply(const Arguments& arguments);
int runWithRecipe(const Arguments& arguments);
int runDemo(const Arguments& arguments);
int runAttributes(const Arguments& arguments);
int runTopo(const Arguments& arguments);
int runPartition(const Arguments& arguments);

} // namespace graphtune
