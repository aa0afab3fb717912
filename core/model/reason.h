#pragma once

#include "core/base/error.h"

#include <optional>
#include <span>
#include <vector>

namespace graphtune {

enum class Severity { Warning, Note };

enum class Cause {
    None,
#define CAUSE(name, key, severity, sentence) name,
#include "core/model/causes.inc"
#undef CAUSE
};

std::string_view keyOf(Cause cause);
std::optional<Cause> causeByKey(std::string_view key);

/// Why something happened or did not. Logic reads the cause; the sentence is made only when it is shown.
struct Reason {
    Reason() = default;
    Reason(Cause given, const auto&... facts) : cause(given), details{fmt::to_string(facts)...} {}
    /// A Refused's own reason, or else a failure with the exception's message.
    static Reason of(const std::exception& error);

    /// This, followed by what led to it.
    Reason because(Reason deeper) const;

    bool empty() const { return cause == Cause::None; }
    Severity severity() const;
    std::string text() const;

    bool operator==(const Reason&) const = default;

    Cause cause = Cause::None;
    std::vector<std::string> details;
    std::vector<Reason> reasons;
};

std::vector<std::string> textsOf(std::span<const Reason> reasons);

/// An Error that keeps its cause on the way to a record.
struct Refused : Error {
    explicit Refused(Reason why) : Error("{}", why.text()), reason(std::move(why)) {}

    Reason reason;
};

} // namespace graphtune
