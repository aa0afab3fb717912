#pragma once

#include "core/base/text.h"
#include "tests/support/checks.h"
#include "tests/support/live_run.h"

#include <nlohmann/json.hpp>

namespace graphtune::test {

using Json = nlohmann::json;

class Cli : public testing::Test {
protected:
    Cli() { sandbox.set("OCL_ICD_VENDORS", poclVendors("system")); }

    static Finished graphtune(std::vector<std::string> arguments)
    {
        arguments.insert(arguments.begin(), shippedFile("bin/graphtune"));
        return runToEnd({.command = arguments});
    }

    static void expectError(const Finished& finished, const std::string& cause)
    {
        EXPECT_EQ(finished.status, 2);
        EXPECT_EQ(finished.output, "");
        EXPECT_THAT(finished.errors, HasSubstr(cause));
    }

    Sandbox sandbox;
    const std::string file = sandbox.path("run.graphtune");
    const std::string demo = shippedFile("bin/graphtune-demo");
    const std::string sample = shippedFile("share/graphtune/synthetic-decoder-block.dot");
};

} // namespace graphtune::test
