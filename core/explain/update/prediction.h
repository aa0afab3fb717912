#pragma once

#include "core/explain/indexed_graph.h"
#include "core/model/edits.h"
#include "core/model/outcome.h"

namespace graphtune::explain {

/// A rule that an update would break. Nodes are those of the new graph, as in a driver's answer.
struct Refusal {
    UpdateResult result;
    std::optional<NodeId> pairedWith; ///< The exec's node that the driver holds it against.
    std::string cause;
    std::string rule;
    std::string remedy;
};

/// A change that the driver may accept without doing what was meant.
struct Caveat {
    enum class Kind { ChangedAttribute, ChangedOrder, ResizedFill, UncheckedEdges, UncheckedChildGraph };
    /// One caveat lists all the nodes that have its subject.
    using Subject = std::pair<Kind, std::optional<Attribute>>;

    Subject subject;
    std::string text;
    std::vector<NodeId> nodes;
    bool notApplied = false; ///< Known to be dropped, rather than in doubt.
};

/// What a driver should answer to an exec update, by its vendor's rules. No driver was asked.
struct Prediction {
    Backend backend = Backend::Cuda;
    bool decided = true; ///< False where the sources say too little for any answer.
    /// The first refusal with each result. The first of all is the prediction, and the others would come once that is
    /// mended.
    std::vector<Refusal> refusals;
    std::vector<Caveat> caveats;
    std::vector<std::string> unknowns; ///< Facts that a rule needs and the sources lack.

    std::optional<UpdateResult> result() const;
};

/// For an exec of `old` that is updated with `fresh`. `assumeNodePriority` stands in for flags that `old` lacks.
Prediction predictUpdate(Backend backend, const IndexedGraph& old, const IndexedGraph& fresh, bool assumeNodePriority);

/// The same for a graph and a copy of it with these edits.
Prediction predictEdits(const Graph& graph, const Edits& edits, bool assumeNodePriority);

} // namespace graphtune::explain
