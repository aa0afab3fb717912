#pragma once

#include "core/capture/groups.h"
#include "core/model/rules/edit_spec.h"
#include "core/session/variant_owner.h"

#include <functional>

namespace graphtune {

struct ExperimentPlan {
    std::function<std::vector<EditSpec>(Backend)> edits;
    std::optional<GraphId> graph; ///< Otherwise the first launched graph that has all of the kernels.
    std::uint64_t launches = 400;
    bool riskConfirmed = false;
    bool allIdentical = false; ///< Also edits the graphs that are identical to it, in every rank.
};

/// One Apply with nobody watching: waits for the graph, applies the edits, compares, and reverts.
class Experiment {
public:
    Experiment(ExperimentPlan plan, Claim claim) : m_plan(std::move(plan)), m_claim(std::move(claim)) {}

    /// Call after each batch of news. Returns true once there is a trial to report. Throws Error if there will be none.
    bool advance(const Capture& capture);

    /// Once advance() has returned true. The first is of the graph that was chosen.
    std::vector<std::pair<const CapturedGraph*, const Trial*>> trials(const Capture& capture) const;

private:
    void applyToFirstMatch(const Capture& capture);
    void applyToIdentical(const Capture& capture);

    ExperimentPlan m_plan;
    Claim m_claim;
    GraphChooser m_chooser;
    GraphGroups m_groups;
    GraphId m_graph = 0;
    std::map<GraphId, TrialId> m_trials;
};

/// The record of an Apply on a graph that is not running. Throws Error for invalid edits.
TrialStarted predictTrial(const Capture& capture, GraphId id, const Edits& edits, bool assumeNodePriority);

} // namespace graphtune
