#include "core/base/files.h"
#include "tests/fuzz/parsers.h"
#include "tests/support/checks.h"

namespace graphtune::test {
namespace {

TEST(FuzzInputs, SeedsAreAcceptedAndFindingsDoNoHarm)
{
    int count = 0;
    for (const auto& parser : std::filesystem::directory_iterator(GRAPHTUNE_SOURCE "/tests/fuzz/inputs")) {
        for (const auto& input : std::filesystem::directory_iterator(parser)) {
            SCOPED_TRACE(input.path());
            bool accepted = false;
            EXPECT_NO_THROW(accepted = feedParser(parser.path().filename().string(), readFile(input)));
            EXPECT_TRUE(accepted || !input.path().filename().string().starts_with("seed"));
            ++count;
        }
    }
    EXPECT_GT(count, 10);
}

} // namespace
} // namespace graphtune::test
