#pragma once

#include "core/record/records.h"
#include "core/stats/comparison.h"

namespace graphtune {

struct Trial {
    TrialStarted start;
    std::optional<TrialEnded> end;
    Comparison comparison;
    std::vector<NodeTimes> nodeTimes = {};

    bool applied() const
    {
        return start.outcome.route == Route::UpdatedInPlace || start.outcome.route == Route::InstantiatedAfresh;
    }
};

struct LaunchCount {
    Moment at = 0;
    std::uint64_t total = 0;
};

struct CapturedGraph {
    StoredGraph graph;
    std::uint64_t launches = 0;
    std::vector<Sample> samples;
    std::vector<Trial> trials;
    Reason lockReason;
    Origin origin;
    Moment instantiatedAt = 0;
    std::uint64_t instantiationNanoseconds = 0;
    std::optional<Moment> destroyedAt;
    std::vector<LaunchCount> launchCounts; ///< About 20 a second while it is being launched.
    std::vector<ProgramUpdate> updates;
    std::vector<UpdateFailed> failures;
    std::vector<NodeTimes> nodeTimes;
    std::vector<Trial> searchTrials; ///< The tuner's, which are not among `trials`.
    std::optional<RecipeMatched> recipe;
    std::optional<SearchResult> search;

    /// The last trial that a driver ran, unless it has ended.
    const Trial* activeTrial() const;
    const Trial* findTrial(TrialId id) const;

    /// The trials that have been timed, fastest first.
    std::vector<const Trial*> ranking() const;

    /// Of the program's own exec, in nanoseconds: from at most this many samples, evenly spaced.
    std::vector<double> originalTimes(std::size_t most = SIZE_MAX) const;
    std::optional<double> medianTime() const;

    /// These edits on top of those that the graph was started with.
    Edits withRecipe(Edits edits) const;

    /// Appends the records that rebuild it as graph `id`.
    void addRecords(GraphId id, std::vector<Record>& records) const;
};

/// All that is known of one run or one file: the sum of its records.
class Capture {
public:
    /// Throws Error for a record that does not fit the ones before it.
    void add(const Record& record);

    /// Records that rebuild this capture.
    std::vector<Record> records() const;

    /// By GraphId.
    const std::vector<CapturedGraph>& graphs() const { return m_graphs; }
    const std::optional<ProgramStarted>& program() const { return m_program; }
    const std::optional<ProgramEnded>& ending() const { return m_ending; }
    /// Each one once.
    const std::vector<Reason>& notes() const { return m_notes; }
    std::size_t timesNoted(Cause cause) const { return m_notedCauses.count(cause); }
    /// Null if it is not known.
    const std::shared_ptr<const Topology>& topology() const { return m_topology; }
    bool holdsOnlyTopology() const { return m_topology && m_graphs.empty() && !m_program; }
    TrialId nextTrialId() const { return m_lastTrial + 1; }

    /// What the user should be told of how the program ended; empty if it went as expected or has not ended.
    std::string endingProblem() const;
    /// The one to show where none is chosen: the first that has nodes, since torch.compile begins with an empty one.
    GraphId firstGraph() const;

private:
    CapturedGraph& graphAt(GraphId id);
    void addGraph(const GraphAdded& added);
    void changeGraph(const GraphChanged& changed);
    void addFailure(UpdateFailed failed);
    void addNodeTimes(const NodeTimes& times);
    void addLaunches(const Launches& launches);
    void addTrial(const TrialStarted& start);

    std::optional<ProgramStarted> m_program;
    std::optional<ProgramEnded> m_ending;
    std::shared_ptr<const Topology> m_topology;
    std::vector<CapturedGraph> m_graphs;
    std::vector<Reason> m_notes;
    std::multiset<Cause> m_notedCauses;
    TrialId m_lastTrial = 0;
};

} // namespace graphtune
