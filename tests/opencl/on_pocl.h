#pragma once

#include "tests/e2e/cli.h"

namespace graphtune::test {

/// For each of the PoCL versions that the suite is instantiated with.
class OnPocl : public Cli, public testing::WithParamInterface<const char*> {
protected:
    void SetUp() override
    {
        const auto vendors = poclVendors(GetParam());
        if (vendors.empty())
            GTEST_SKIP() << "PoCL " << GetParam() << " is not installed";
        sandbox.set("OCL_ICD_VENDORS", vendors);
    }

    static std::vector<std::string> program(const std::string& scenario)
    {
        return {shippedFile("tests/opencl-program"), scenario};
    }

    /// Runs the program alone and under the command, and expects it to print and end the same.
    static Finished expectUnharmed(std::vector<std::string> command, const std::vector<std::string>& program)
    {
        const auto alone = runToEnd({.command = program});
        EXPECT_EQ(alone.status, 0) << alone.output;
        command.emplace_back("--");
        command.insert(command.end(), program.begin(), program.end());
        auto watched = graphtune(command);
        EXPECT_EQ(watched.status, 0) << watched.errors;
        EXPECT_THAT(watched.output + watched.errors, HasSubstr(alone.output));
        return watched;
    }

    /// A recipe with this size for every kernel.
    std::string recipeWith(const std::string& size) const
    {
        const std::string recipe = sandbox.path("recipe.json");
        const Json edit{{"kernel", "*"}, {"attribute", "work-group"}, {"value", size}};
        writeFile(recipe,
                  Json{{"graphtuneRecipe", 1}, {"graphs", {{{"backend", "OpenCL"}, {"edits", {edit}}}}}}.dump());
        return recipe;
    }
};

} // namespace graphtune::test
