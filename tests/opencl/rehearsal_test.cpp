// Kernels that look independent of their work-group size and are not.

#include "core/session/tuner/tuner.h"
#include "tests/opencl/on_pocl.h"
#include "tests/support/random_kernels.h"

namespace graphtune::test {
namespace {

constexpr const char* privateArray = R"(kernel void k(global float* a, global float* b) {
    float t[1024]; size_t i = get_global_id(0);
    for (int j = 0; j < 1024; j++) t[j] = a[i + j];
    float s = 0;
    for (int j = 0; j < 1024; j++) s += t[(j * 7 + i) % 1024];
    b[i] = s; })";

std::string overRows(const std::string& statement)
{
    return "kernel void k(global uint* a, global uint* b) {\n"
           "size_t x = get_global_id(0), i = get_global_id(1) * get_global_size(0) + x;\n" +
           statement + "}";
}

class Rehearsal : public OnPocl {
protected:
    std::vector<std::string> running(const std::string& source, const std::string& options,
                                     std::vector<std::string> launchesAndSizes) const
    {
        writeFile(sandbox.path("k.cl"), source);
        launchesAndSizes.insert(launchesAndSizes.begin(),
                                {shippedFile("tests/opencl-kernel"), sandbox.path("k.cl"), options});
        return launchesAndSizes;
    }

    /// What `graphtune run` says of a recipe with this size.
    std::string underRecipe(const std::string& size, const std::vector<std::string>& program) const
    {
        return expectUnharmed({"run", "--recipe", recipeWith(size)}, program).errors;
    }
};

TEST_P(Rehearsal, TheTunerReportsASizeThatCrashesAndTheProgramRunsOn)
{
    LiveRun run(running(privateArray, "", {"100000000", "4096", "1", "64", "1"}));
    Tuner tuner({.launches = 100, .graph = {}}, run.session().claim());
    run.waitUntil([&] {
        tuner.advance(run.capture());
        return !tuner.isRunning();
    });
    run.waitForLaunches(3);
    EXPECT_THAT(tuner.searches().front().objections(run.capture()),
                ElementsAre(AllOf(HasSubstr("4096"), HasSubstr("crashed"))));
}

TEST_P(Rehearsal, ARecipeFromAnotherDeviceIsRehearsedAgain)
{
    const auto program = running(privateArray, "", {"3", "4096", "1", "64", "1"});
    EXPECT_THAT(underRecipe("4096", program), HasSubstr("size 4096 is ruled out on node 0 (k): the kernel crashed"));
    EXPECT_THAT(expectUnharmed({"run", "--risky", "--recipe", recipeWith("4096")}, program).errors,
                HasSubstr("crashed"));
    EXPECT_THAT(underRecipe("128", program), IsEmpty());
}

TEST_P(Rehearsal, ARaceIsFoundEvenWhileTheDataAreZeros)
{
    for (const auto* race : {"if (x) b[i] += b[i - 1];", "if (x < 255) b[i] += b[i + 1];", "b[i / 64] += a[i];"})
        EXPECT_THAT(underRecipe("4x16", running(overRows(race), "", {"20", "256", "64", "256", "1", "late"})),
                    HasSubstr("in another order"))
            << race;
    EXPECT_THAT(underRecipe("4x16", running(overRows("b[i] += a[i + 1] * b[i];"), "", {"20", "256", "64", "256", "1"})),
                IsEmpty());
}

TEST_P(Rehearsal, TheScannerSeesPastAByteOrderMarkAndRelaxedMaths)
{
    const std::string mark = "\xEF\xBB\xBF";
    writeFile(sandbox.path("helper.h"), "uint slot(void) { return get_group_id(0); }");
    const std::vector<std::string> sizes{"20", "256", "1", "1", "1"};
    const auto verdictOn = [&](const std::string& source, const std::string& options) {
        return underRecipe("64", running(source, options, sizes));
    };
    EXPECT_THAT(
        verdictOn(mark + "#include \"helper.h\"\n" + overRows("b[i] += slot();"), "-I " + sandbox.path("").string()),
        HasSubstr("includes a file"));
    EXPECT_THAT(
        verdictOn(mark + "#define G get_group_id(0)\nint unused() { return 0; }\n" + overRows("b[i] += G;"), ""),
        HasSubstr("group ids"));
    EXPECT_THAT(verdictOn(overRows("((global float*)b)[i] /= a[i] + 1.3f;"), "-cl-fast-relaxed-math"),
                HasSubstr("relaxed maths"));
    EXPECT_THAT(verdictOn(mark + overRows("b[i] += a[i];"), ""), IsEmpty());
}

TEST_P(Rehearsal, NoNameFromTheBuildOptionsReachesTheCapture)
{
    expectUnharmed({"capture", "-o", file},
                   running(overRows("int N = 1; b[i] += N;"), "-DN=atomic_secret", {"2", "64", "1", "1", "1"}));
    EXPECT_THAT(readFile(file), AllOf(HasSubstr("atomics"), testing::Not(HasSubstr("secret"))));
}

INSTANTIATE_TEST_SUITE_P(OpenCl, Rehearsal, testing::Values("system", "7.1"));

class RandomKernels : public Rehearsal {};

TEST_P(RandomKernels, GiveTheSameBytesUnderARecipe)
{
    int applied = 0;
    for (std::uint32_t seed = 1; seed <= 8; ++seed) {
        auto kernel = randomKernel(seed);
        SCOPED_TRACE(kernel.source + kernel.options);
        kernel.sizes.insert(kernel.sizes.begin(), "10");
        applied += underRecipe("2x16", running(kernel.source, kernel.options, kernel.sizes)).empty() ? 1 : 0;
    }
    EXPECT_THAT(applied, testing::AllOf(testing::Gt(0), testing::Lt(8)));
}

INSTANTIATE_TEST_SUITE_P(OpenCl, RandomKernels, testing::Values("7.1"));

} // namespace
} // namespace graphtune::test
