#pragma once

#include "core/model/reason.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace graphtune {

inline std::ostream& operator<<(std::ostream& stream, const Reason& reason)
{
    return stream << keyOf(reason.cause) << ": " << reason.text();
}

} // namespace graphtune

namespace graphtune::test {

using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

inline auto Because(Cause cause)
{
    return testing::Field(&Reason::cause, cause);
}

/// For a reason whose details matter.
inline auto Says(const std::string& part)
{
    return testing::Property(&Reason::text, HasSubstr(part));
}

inline std::string replaced(std::string text, const std::string& from, const std::string& to)
{
    for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
        text.replace(at, from.size(), to);
    return text;
}

/// The message of the Error that `work` throws, or "no error".
std::string errorOf(auto work)
{
    try {
        work();
    } catch (const Error& error) {
        return error.what();
    }
    return "no error";
}

} // namespace graphtune::test
