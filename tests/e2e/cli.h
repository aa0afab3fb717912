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

    /// Each real sample in the folder, with the notes that SOURCES.tsv has on it. Expects that none is unlisted.
    std::vector<std::pair<std::filesystem::path, std::string>> listedSamples(const std::string& folder) const
    {
        std::vector<std::pair<std::filesystem::path, std::string>> listed;
        const auto listing = readFile(samples / "SOURCES.tsv");
        for (const auto row : split(listing, "\n"))
            if (const auto cells = split(row, "\t"); row.starts_with(folder + "/"))
                listed.emplace_back(samples / cells[0], cells.back());
        EXPECT_EQ(std::ssize(listed), std::distance(std::filesystem::directory_iterator(samples / folder), {}));
        return listed;
    }

    Sandbox sandbox;
    const std::filesystem::path samples = environmentValue("GRAPHTUNE_SAMPLES");
    const std::string file = sandbox.path("run.graphtune");
    const std::string demo = shippedFile("bin/graphtune-demo");
    const std::string sample = shippedFile("share/graphtune/synthetic-decoder-block.dot");
};

} // namespace graphtune::test
