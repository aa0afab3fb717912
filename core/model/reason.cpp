#include "core/model/reason.h"

#include <algorithm>
#include <array>

namespace graphtune {
namespace {

struct CauseInfo {
    std::string_view key;
    Severity severity = Severity::Note;
    std::string_view sentence;
};

constexpr std::array causes{
    CauseInfo(),
#define CAUSE(name, key, severity, sentence) CauseInfo{key, Severity::severity, sentence},
#include "core/model/causes.inc"
#undef CAUSE
};

const CauseInfo& infoOn(Cause cause)
{
    return causes.at(static_cast<std::size_t>(cause));
}

} // namespace

std::string_view keyOf(Cause cause)
{
    return infoOn(cause).key;
}

std::optional<Cause> causeByKey(std::string_view key)
{
    const auto* found = std::ranges::find(causes, key, &CauseInfo::key);
    return found == causes.end() ? std::nullopt : std::optional(static_cast<Cause>(found - causes.begin()));
}

Reason Reason::of(const std::exception& error)
{
    const auto* refused = dynamic_cast<const Refused*>(&error);
    return refused ? refused->reason : Reason(Cause::Failure, error.what());
}

Reason Reason::because(Reason deeper) const
{
    auto whole = *this;
    whole.reasons.push_back(std::move(deeper));
    return whole;
}

Severity Reason::severity() const
{
    return infoOn(cause).severity;
}

// Not through fmt, which would throw where a damaged file has too few details.
std::string Reason::text() const
{
    std::string sentence(infoOn(cause).sentence);
    std::size_t at = 0;
    for (const auto& detail : details) {
        at = sentence.find("{}", at);
        if (at == std::string::npos)
            break;
        sentence.replace(at, 2, detail);
        at += detail.size();
    }
    for (const auto& deeper : reasons)
        sentence += " " + deeper.text();
    return sentence;
}

std::vector<std::string> textsOf(std::span<const Reason> reasons)
{
    std::vector<std::string> texts;
    std::ranges::transform(reasons, std::back_inserter(texts), &Reason::text);
    return texts;
}

} // namespace graphtune
