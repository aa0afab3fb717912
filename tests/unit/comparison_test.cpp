#include "core/capture/series.h"
#include "tests/support/checks.h"

#include <rapidcheck.h>

#include <random>

namespace graphtune::test {
namespace {

/// Synthetic launch times with 2% noise, drift, a cost for every second launch and rare long stalls. `look` sees the
/// estimate after every launch.
Estimate simulate(unsigned seed, double speedup, int launches, const std::function<void(const Estimate&)>& look = {})
{
    std::mt19937 random(seed);
    std::normal_distribution<double> noise(0, 0.02);
    const Schedule schedule{seed, 1};
    Comparison comparison(schedule);
    for (int launch = 0; launch < launches; ++launch) {
        const auto arm = schedule.armOf(launch);
        const double time = 1e6 * std::exp(noise(random)) * (1 + launch * 0.001) * (launch % 2 == 0 ? 1.005 : 1) *
                            (random() % 50 == 0 ? 5 : 1);
        comparison.add(launch, arm, arm == Arm::Variant ? time / speedup : time);
        if (look)
            look(comparison.estimate());
    }
    return comparison.estimate();
}

TEST(Schedule, EveryPairHasOneBlockOfEachArm)
{
    EXPECT_TRUE(rc::check([](std::uint64_t seed, std::uint32_t pair) {
        const Schedule schedule{seed, *rc::gen::element<std::uint64_t>(1, 16)};
        const auto first = 2 * schedule.blockLength * pair;
        RC_ASSERT(schedule.armOf(first) == schedule.armOf(first + schedule.blockLength - 1));
        RC_ASSERT(schedule.armOf(first) != schedule.armOf(first + schedule.blockLength));
    }));
}

TEST(Schedule, EitherArmLeadsHalfOfThePairs)
{
    int variantLeads = 0;
    for (std::uint64_t seed = 0; seed < 100; ++seed)
        for (std::uint64_t pair = 0; pair < 10'000; ++pair)
            variantLeads += Schedule{seed, 1}.armOf(2 * pair) == Arm::Variant ? 1 : 0;
    EXPECT_NEAR(variantLeads, 500'000, 1500);
}

TEST(Comparison, TheIntervalHoldsTheTruthHoweverOftenItIsLookedAt)
{
    for (const double speedup : {1.0, 1.05}) {
        int everMissed = 0;
        for (unsigned seed = 0; seed < 400; ++seed) {
            bool missed = false;
            simulate(seed, speedup, 600, [&](const Estimate& estimate) {
                missed |= estimate.interval && (estimate.interval->low > speedup || estimate.interval->high < speedup);
            });
            everMissed += missed ? 1 : 0;
        }
        EXPECT_LE(everMissed, 400 * 0.05);
    }
}

TEST(Comparison, ReachesEachVerdict)
{
    EXPECT_EQ(simulate(1, 1.05, 300).verdict, Verdict::Faster);
    EXPECT_EQ(simulate(1, 0.95, 300).verdict, Verdict::Slower);
    EXPECT_EQ(simulate(1, 1.0, 4000).verdict, Verdict::NoChange);
    EXPECT_EQ(simulate(1, 1.0, 60).verdict, Verdict::Inconclusive);
    EXPECT_FALSE(simulate(1, 2.0, 28).interval);
    EXPECT_NEAR(simulate(1, 1.05, 4000).speedup.value_or(0), 1.05, 0.003);
}

TEST(Comparison, LaunchesOfDifferentPairsAreNeverCompared)
{
    Comparison comparison;
    comparison.add(0, Arm::Original, 100);
    comparison.add(3, Arm::Variant, 1);
    EXPECT_EQ(comparison.estimate().pairs, 0);
}

TEST(Series, ALongRunBecomesAFewMediansPerArm)
{
    CapturedGraph graph;
    for (; graph.launches < 100'000; ++graph.launches) {
        const TrialId trial = graph.launches >= 50'000 ? 1 : 0;
        const auto arm = trial != 0 ? Schedule().armOf(graph.launches) : Arm::Original;
        graph.samples.push_back({graph.launches, arm == Arm::Variant ? 10U : 20U, trial, arm, true});
    }
    const auto timeline = timelineOf(graph, 200);
    EXPECT_LE(timeline.original.size(), 201);
    EXPECT_THAT(timeline.original, Each(testing::Field(&TimePoint::nanoseconds, 20)));
    EXPECT_THAT(timeline.variants.at(1), Each(testing::FieldsAre(testing::Ge(50'000), 10)));
    EXPECT_THAT(histogram(std::array{1.0, 1.5, 3.0, 9.0}, {0, 4}, 2), ElementsAre(0.5, 0.25));
}

} // namespace
} // namespace graphtune::test
