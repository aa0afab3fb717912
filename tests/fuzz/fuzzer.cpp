#include "core/base/text.h"
#include "tests/fuzz/parsers.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size)
{
    static const auto parser = graphtune::environmentValue("GRAPHTUNE_PARSER");
    graphtune::test::feedParser(parser, {data, size});
    return 0;
}
