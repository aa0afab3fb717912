#pragma once

#include "core/base/error.h"
#include "core/model/backend.h"

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace graphtune {

enum class Attribute {
    Priority,
    Carveout,
    ClusterDimension,
    ClusterPolicy,
    Cooperative,
    AccessWindow,
    SyncDomain,
    WorkGroupSize,
    BranchOrder,
};

/// The numbers of an attribute, laid out by its ValueForm. Empty means "not set".
using Value = std::vector<std::int64_t>;

enum class ValueForm {
    Integer,
    Choice,     ///< The position in AttributeInfo::choices, which is also the driver's number.
    Dimensions, ///< One to three extents.
    Window,     ///< See AccessWindow.
};

/// When an edit can change a program's results.
enum class Hazard { Never, OnCoupledKernel, InCoupledGraph, BySource, Always };

/// What an update does with a change, as far as vendors document it or users have seen it.
enum class UpdateRule { RefusedWithNodePriority, Refused, AcceptedNotApplied, Undocumented, MutableDispatch };

struct AttributeInfo {
    Attribute id;
    std::string_view key;
    std::string_view label;
    std::span<const Backend> backends;
    ValueForm form;
    std::span<const std::string_view> choices = {};
    std::string_view unsetWord = {};
    std::string_view range;
    Hazard hazard;
    UpdateRule updateRule;
    std::string_view summary;

    bool isOn(Backend backend) const;
};

std::span<const AttributeInfo> attributeTable();
const AttributeInfo& describe(Attribute attribute);
std::optional<Attribute> attributeByKey(std::string_view key);

std::string formatValue(Attribute attribute, const Value& value);
Parsed<Value> parseValue(Attribute attribute, std::string_view text);

/// A window is named by a kernel parameter rather than an address, so that it means the same in the next run.
struct AccessWindow {
    static constexpr std::int64_t unknownParameter = -1;

    std::int64_t parameter = unknownParameter;
    std::int64_t offset = 0;
    std::int64_t bytes = 0;
    std::int64_t hitPercent = 100;

    static AccessWindow from(const Value& value) { return {value.at(0), value.at(1), value.at(2), value.at(3)}; }
    Value value() const { return {parameter, offset, bytes, hitPercent}; }
};

} // namespace graphtune
