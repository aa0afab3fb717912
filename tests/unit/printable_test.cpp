#include "core/base/printable.h"
#include "tests/support/checks.h"

#include <nlohmann/json.hpp>
#include <rapidcheck.h>

namespace graphtune::test {
namespace {

TEST(Printable, KeepsEveryScriptAndReplacesTheRest)
{
    EXPECT_EQ(printable("µs → 核 \U0001F680\n"), "µs → 核 \U0001F680\n");
    EXPECT_EQ(printable("a\x1b[m\x7f \xC2\x9B \uFFFF \xE2\x86"), "a?[m? ? ? ??");
    EXPECT_EQ(printableLine("a\nb"), "a?b");
}

TEST(Printable, AnyBytesBecomeUtf8WithoutControls)
{
    const auto bytes = rc::gen::container<std::string>(
        rc::gen::elementOf(std::string("a\x1b\t\x80\x9B\x9F\xA0\xBE\xBF\xC0\xC2\xE0\xED\xEF\xF0\xF4")));
    EXPECT_TRUE(rc::check([&] {
        const auto shown = printable(*bytes);
        // The JSON library refuses what is not UTF-8, and escapes all but printable ASCII.
        const auto escaped = nlohmann::json(shown).dump(-1, ' ', true);
        for (const char* unsafe : {"\\t", "\\u001", "\\u008", "\\u009", "\\ufffe", "\\uffff"})
            RC_ASSERT(!escaped.contains(unsafe));
        RC_ASSERT(printable(shown) == shown);
    }));
}

} // namespace
} // namespace graphtune::test
