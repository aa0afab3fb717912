#pragma once

#include "core/explain/diff/graph_diff.h"
#include "core/explain/update/prediction.h"

#include <memory>

namespace graphtune::explain {

/// How two graphs differ, and what updating an exec of the old one with the new one would do.
struct Explanation {
    /// Throws as diffGraphs() does.
    Explanation(std::shared_ptr<const Graph> before, std::shared_ptr<const Graph> after, bool assumeNodePriority,
                Progress& progress);

    /// By the old graph's own backend. Null for OpenCL, which has no update from another buffer.
    const Prediction* own() const { return predictions.empty() ? nullptr : predictions.data(); }
    /// Null unless that backend's rules give a reason for this result.
    const Refusal* refusalWith(int code) const;

    std::shared_ptr<const Graph> oldGraph;
    std::shared_ptr<const Graph> newGraph;
    IndexedGraph old;
    IndexedGraph fresh;
    GraphDiff diff;
    std::vector<Prediction> predictions; ///< For CUDA and for HIP, the old graph's own first.
};

/// "CU_GRAPH_EXEC_UPDATE_SUCCESS (0)", or that there is no answer.
std::string predictionHeadline(const Prediction& prediction);

struct PredictionDetail : Field {
    enum class Kind { Refusal, Caveat, Unknown };
    Kind kind = Kind::Refusal;
};

/// Cause, rule, remedy, warnings and missing facts, each with its caption.
std::vector<PredictionDetail> predictionDetails(const Prediction& prediction, const Graph& fresh);

/// What the driver really answered, and whether the rules agree.
std::string driverAnswer(const Explanation& explanation, const UpdateResult& answer);

} // namespace graphtune::explain
