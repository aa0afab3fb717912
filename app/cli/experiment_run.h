#pragma once

#include "app/cli/program_run.h"
#include "core/session/experiment.h"

namespace graphtune {

/// The options of a command that tries one edit.
struct ExperimentOptions : ProgramOptions {
    std::uint64_t launches = usualLaunches;
    std::string recipeToSave;
};

/// The recipe is saved first, so that it does not depend on anyone reading the report.
void keepAndReport(const std::vector<std::pair<const CapturedGraph*, const Trial*>>& trials, Recipe recipe,
                   const ExperimentOptions& options);

int runExperiment(const SessionOptions& start, const ExperimentOptions& options, ExperimentPlan plan);

} // namespace graphtune
