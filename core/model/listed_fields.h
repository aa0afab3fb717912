// For readers only: from the names and texts that dumps and older captures hold to typed facts.
#pragma once

#include "core/model/graph.h"

namespace graphtune {

/// Empty if the node has no such field.
std::string_view fieldText(const Node& node, std::string_view name);

/// With the direction that a word such as "HtoD" gives.
CopyFacts copyGoing(std::string_view direction);

/// From "IF", "WHILE" or "SWITCH".
KindFacts conditionalOfType(std::string_view type);

/// Sets the facts of a copy, a fill, an allocation or a conditional node from its fields.
void readFactsFromFields(Node& node);

/// Marks the fields that hold handles, addresses and ids.
void markIdentifiers(Node& node);

} // namespace graphtune
