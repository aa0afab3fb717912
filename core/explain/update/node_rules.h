#pragma once

#include "core/explain/update/prediction.h"

namespace graphtune::explain {

/// The rules on a pair of nodes, and the prediction that they add up to.
class NodeRules {
public:
    NodeRules(Backend backend, const Graph& old, const Graph& fresh, bool assumeNodePriority);

    /// Returns whether they are of one kind.
    bool checkKinds(NodeId old, NodeId fresh);
    void checkParameters(NodeId old, NodeId fresh);
    void checkChangedAttribute(NodeId old, NodeId fresh, Attribute attribute);
    void checkUpdatable();

    /// `explain` returns the Refusal's cause. It is called only for the first with this code.
    void refuse(int code, std::optional<NodeId> old, std::optional<NodeId> fresh,
                const std::function<std::string()>& explain, std::string_view rule, std::string_view remedy);
    void warn(NodeId fresh, Caveat::Subject subject, std::string text, bool notApplied = false);
    void lack(std::string_view fact);

    /// Runtimes before ROCm 6.2 check less. An unknown version counts as a recent one.
    bool isEarlyHip() const;
    Prediction take() { return std::move(m_prediction); }

private:
    void checkKernel(NodeId old, NodeId fresh);
    void checkCopy(NodeId old, NodeId fresh);
    void checkFill(NodeId old, NodeId fresh);
    void refuseAttribute(NodeId old, NodeId fresh, Attribute attribute, std::string_view rule, std::string_view remedy);

    const Graph& m_old;
    const Graph& m_new;
    std::optional<bool> m_nodePriority;
    Prediction m_prediction;
};

constexpr std::string_view instantiateAgain = "Instantiate the new graph, and keep one exec for each shape.";

} // namespace graphtune::explain
