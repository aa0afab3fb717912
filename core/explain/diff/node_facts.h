#pragma once

#include "core/model/graph.h"

#include <set>
#include <unordered_map>

namespace graphtune::explain {

using Digest = std::uint64_t;

/// Depends on the order of its arguments. Sums of these stand for sets.
inline Digest mixed(Digest seed, Digest value)
{
    Digest bits = (seed ^ (seed >> 29)) * 0x9e3779b97f4a7c15 + value + 1;
    bits = (bits ^ (bits >> 32)) * 0xd6e8feb86659fd93;
    return bits ^ (bits >> 32);
}

/// What a node is, in three degrees of detail. Hashes only guide the alignment; changes are found from the facts.
struct Signature {
    Digest kind = 0;
    Digest name = 0;
    Digest label = 0; ///< All that is compared, the nodes inside included.
};

struct FieldChange {
    std::string field;
    std::string before;
    std::string after;

    bool operator==(const FieldChange&) const = default;
};

struct Difference {
    FieldChange what;
    std::optional<Attribute> attribute = {}; ///< If that is what differs.
    bool ofFunction = false;
};

/// Compares the nodes of two graphs by the facts that both sources give. Handles and addresses differ from run to
/// run, and are left out.
class NodeComparer {
public:
    NodeComparer(const Graph& old, const Graph& fresh);

    std::vector<Signature> signaturesOf(const Graph& graph);
    std::vector<Difference> differences(const Node& old, const Node& fresh);

    /// The facts that only one of the sources gives.
    std::vector<std::string> uncompared() const;

private:
    struct Known {
        explicit Known(const Graph& graph);

        bool launchShapes = false;
        bool roundedSizes = false;
        std::set<Attribute> attributes;
        std::set<std::string_view> fields;
    };

    /// A trace has demangled names, and a dump mangled ones.
    const std::string& functionOf(const Node& node);
    Digest labelOf(const Node& node, Digest name) const;

    Known m_old;
    Known m_new;
    bool m_bothFromDrivers;
    std::unordered_map<std::string_view, std::string> m_functions;
};

} // namespace graphtune::explain
