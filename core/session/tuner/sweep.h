#pragma once

#include "core/session/tuner/trial_runner.h"

namespace graphtune {

struct SweepPlan {
    GraphId graph = 0;
    std::vector<NodeId> nodes;
    EditKind kind = Attribute::Priority;
    std::vector<Value> values;    ///< Empty for the usual ones.
    std::uint64_t launches = 100; ///< For each value, half of them of the original.
    bool riskConfirmed = false;
};

struct SweepPoint {
    Value value;
    Edits edits; ///< Empty for the program's own value.
    bool measured = false;
    Estimate estimate;
    std::string problem;

    bool isToBeTried() const { return !edits.empty() && problem.empty(); }
    /// From the original's time and the speedup, so that drift between the values cancels.
    std::optional<double> time(double original) const;
    std::optional<Interval> range(double original) const;
};

/// Compares each value of one attribute with the original, in turn. The intervals hold all together.
class Sweep {
public:
    /// Throws Error for values that are invalid, or risky and not confirmed. Only otherwise does it take a claim.
    Sweep(SweepPlan plan, const Graph& graph, const std::function<Claim()>& claim);

    /// Call after each batch of news.
    void advance(const Capture& capture);
    void stop(const Capture& capture);

    bool isRunning() const { return m_next < m_points.size(); }
    double done() const { return static_cast<double>(m_next) / static_cast<double>(m_points.size()); }
    const SweepPlan& plan() const { return m_plan; }
    const std::vector<SweepPoint>& points() const { return m_points; }
    /// The original's median launch over the sweep.
    double originalNanoseconds() const { return m_originals.empty() ? 0 : quantile(m_originals, 0.5); }

private:
    SweepPlan m_plan;
    GraphGroups m_groups;
    std::vector<SweepPoint> m_points;
    TrialRunner m_runner;
    std::vector<double> m_originals;
    std::size_t m_next = 0;
};

} // namespace graphtune
