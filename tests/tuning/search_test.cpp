// The search and its statistics, on synthetic launch times.

#include "core/model/rules/edit_rules.h"
#include "core/search/search.h"
#include "core/session/tuner/allowance.h"
#include "tests/support/checks.h"

#include <rapidcheck.h>

#include <random>

namespace graphtune::test {
namespace {

/// Drifts, throttles now and then, and has heavy tails and stalls.
class NoisyMachine {
public:
    explicit NoisyMachine(unsigned seed) : m_random(seed) {}

    double launch(double time)
    {
        m_drift = 0.999 * m_drift + m_step(m_random);
        m_throttled ^= m_random() % 300 == 0;
        return time * std::exp(m_drift + 0.02 * m_tail(m_random)) * (m_throttled ? 1.4 : 1) *
               (m_random() % 60 == 0 ? 4 : 1);
    }

    /// `timeOf` gives a knob's nodes' time at a value, or at the program's own.
    Evidence answer(const Probe& probe, std::size_t knobs,
                    const std::function<double(std::size_t, std::optional<std::size_t>)>& timeOf)
    {
        Evidence evidence{probe, probe.launches, {}, {}};
        std::array<double, 2> whole{};
        for (std::size_t knob = 0; knob < knobs; ++knob) {
            const auto choice = std::ranges::find(probe.choices, knob, &Choice::knob);
            const double time =
                timeOf(knob, choice == probe.choices.end() ? std::nullopt : std::optional(choice->value));
            whole = {whole[0] + timeOf(knob, std::nullopt), whole[1] + time};
            if (probe.traced)
                evidence.fastest.push_back(std::min(launch(time), launch(time)));
        }
        const Schedule schedule{m_random(), 1};
        Comparison comparison(schedule);
        for (std::uint64_t at = 2; !probe.traced && at < probe.launches; ++at)
            comparison.add(at, schedule.armOf(at), launch(whole.at(schedule.armOf(at) == Arm::Variant ? 1 : 0)));
        evidence.ratios = comparison.ratios();
        return evidence;
    }

private:
    std::mt19937 m_random;
    std::normal_distribution<double> m_step{0, 0.003};
    std::student_t_distribution<double> m_tail{3};
    double m_drift = 0;
    bool m_throttled = false;
};

SearchSetup setupOf(Attribute attribute, std::size_t knobs, std::size_t values, std::uint64_t launches)
{
    Knob knob{"k", attribute, {0}, {}, std::min<std::size_t>(values, 3)};
    for (std::size_t value = 0; value < values; ++value)
        knob.values.push_back({std::int64_t{1} << value});
    return {std::vector(knobs, knob), launches};
}

SearchState searchWith(const SearchSetup& setup, unsigned seed,
                       const std::function<double(std::size_t, std::optional<std::size_t>)>& timeOf)
{
    NoisyMachine machine(seed);
    std::vector<Evidence> log;
    for (;;) {
        auto state = searchState(setup, log);
        if (!state.next)
            return state;
        log.push_back(machine.answer(*state.next, setup.knobs.size(), timeOf));
    }
}

TEST(Search, WithNothingToGainAtMostOneInTwentyClaimsAGain)
{
    for (const auto attribute : {Attribute::Carveout, Attribute::WorkGroupSize}) {
        int claims = 0;
        for (unsigned seed = 0; seed < 1000; ++seed)
            claims += searchWith(setupOf(attribute, 4, 6, 1000), seed, [](auto...) { return 1.0; }).confirmed ? 1 : 0;
        EXPECT_LE(claims, 50);
        fmt::print("{}: {} of 1,000 searches claimed a gain\n", describe(attribute).key, claims);
    }
}

TEST(Search, FindsAPlantedPercentWithinFiveHundredLaunches)
{
    int found = 0;
    int covered = 0;
    for (unsigned seed = 0; seed < 1000; ++seed) {
        std::mt19937 random(seed);
        std::normal_distribution<double> noise(0, 0.02);
        const Schedule schedule{seed, 1};
        Comparison comparison(schedule);
        bool seen = false;
        bool missed = false;
        for (int launch = 2; launch < 500; ++launch) {
            comparison.add(launch, schedule.armOf(launch),
                           std::exp(noise(random)) / (schedule.armOf(launch) == Arm::Variant ? 1.01 : 1));
            const auto& estimate = comparison.estimate();
            seen |= estimate.verdict == Verdict::Faster;
            missed |= estimate.interval && (estimate.interval->low > 1.01 || estimate.interval->high < 1.01);
        }
        found += seen ? 1 : 0;
        covered += missed ? 0 : 1;
    }
    EXPECT_GE(found, 900);
    EXPECT_GE(covered, 950);
    fmt::print("found in {} of 1,000; the interval held the truth throughout in {}\n", found, covered);
}

TEST(Search, KeepsTheEditsThatHelpWithTheirSharesAndDropsTheRest)
{
    int exact = 0;
    for (unsigned seed = 0; seed < 40; ++seed) {
        const auto state = searchWith(
            setupOf(Attribute::Carveout, 5, 2, 4000), seed, [](std::size_t knob, std::optional<std::size_t> value) {
                return knob == 0 && value == 1 ? 0.4 : knob == 3 && value == 0 ? 0.7 : knob == 1 && value ? 1.3 : 1;
            });
        ASSERT_TRUE(state.confirmed);
        if (state.choices() != Choices{{3, 0}, {0, 1}})
            continue;
        ++exact;
        EXPECT_NEAR(state.best[1].share.value_or(0), 2.0 / 3, 0.2);
    }
    EXPECT_GE(exact, 36);
}

TEST(Search, ClimbsToEachKernelsBestSizeAtOnce)
{
    const auto timeOf = [](std::size_t knob, std::optional<std::size_t> value) {
        return value ? 1 + 0.3 * std::abs(static_cast<double>(*value) - static_cast<double>(4 + knob)) : 3;
    };
    int near = 0;
    for (unsigned seed = 0; seed < 100; ++seed) {
        const auto state = searchWith(setupOf(Attribute::WorkGroupSize, 4, 12, 200), seed, timeOf);
        double time = 0;
        for (const auto [knob, value] : state.choices())
            time += timeOf(knob, value) - 3;
        near += state.confirmed && time <= -8 * 0.95 ? 1 : 0;
    }
    EXPECT_GE(near, 80);
}

TEST(Search, GivenTheLaunchesItFindsABestSizeWhoseNeighboursArePoor)
{
    const auto timeOf = [](std::size_t knob, std::optional<std::size_t> value) {
        return value == 30 + 7 * knob ? 0.8 : value < 20U ? 1 : 1.1;
    };
    auto setup = setupOf(Attribute::WorkGroupSize, 3, 60, 1700);
    setup.thorough = true;
    int exact = 0;
    for (unsigned seed = 0; seed < 10; ++seed)
        exact += searchWith(setup, seed, timeOf).choices() == Choices{{0, 30}, {1, 37}, {2, 44}} ? 1 : 0;
    EXPECT_GE(exact, 9);
}

TEST(Search, NeverUsesMoreThanItsLaunchesAndClaimsOnlyWhatIsConfirmed)
{
    EXPECT_TRUE(rc::check([](unsigned seed, bool byNodes) {
        auto setup = setupOf(byNodes ? Attribute::WorkGroupSize : Attribute::Carveout, *rc::gen::inRange(1, 9),
                             *rc::gen::inRange(1, 9), *rc::gen::inRange(1, 1500));
        setup.thorough = *rc::gen::arbitrary<bool>();
        const auto state = searchWith(setup, seed, [&](std::size_t knob, std::optional<std::size_t> value) {
            return value ? 0.7 + static_cast<double>((seed + knob * 7 + *value * 3) % 7) / 10 : 1;
        });
        RC_ASSERT(state.launches <= setup.launches);
        RC_ASSERT(state.confirmed == !state.best.empty());
        RC_ASSERT(!state.confirmed || state.estimate.interval->low > 1);
    }));
}

TEST(Knobs, NoneIsRiskyOrInvalidAndRepeatsShareOne)
{
    Graph graph;
    graph.device.emplace().greatestPriority = -5;
    graph.device->carveout = true;
    for (const char* name : {"split", "gemm", "gemm", "norm", "join"}) {
        graph.nodes.emplace_back().kind = NodeKind::Kernel;
        graph.nodes.back().name = name;
    }
    graph.edges = {{0, 1}, {1, 2}, {0, 3}, {2, 4}, {3, 4}};
    for (const bool communicates : {false, true}) {
        graph.nodes[3].name = communicates ? "ncclAllReduce" : "norm";
        const auto knobs = knobsOf(graph, std::array{1.0, 9.0, 9.0, 1.0, 1.0}, false);
        for (std::size_t knob = 0; knob < knobs.size(); ++knob)
            for (std::size_t value = 0; value < knobs[knob].values.size(); ++value)
                EXPECT_EQ(errorOf([&] { requireAllowed(graph, editsOf(graph, knobs, {{knob, value}}), false); }),
                          "no error");
        EXPECT_EQ(std::ranges::count(knobs, Attribute::Priority, &Knob::kind) == 0, communicates);
        EXPECT_THAT(knobs, Contains(testing::Field(&Knob::nodes, ElementsAre(1, 2))));
        if (!communicates) {
            EXPECT_THAT(knobs[0].nodes, ElementsAre(0, 1, 2, 4));
            EXPECT_THAT(knobs, Contains(testing::AllOf(testing::Field(&Knob::subject, "the branch from gemm"),
                                                       testing::Field(&Knob::nodes, ElementsAre(1, 2)))));
        }
    }
}

TEST(Allowance, WhatIsLostStaysUnderATenthOfTheTime)
{
    EXPECT_TRUE(rc::check([] {
        const double compileTime = *rc::gen::inRange(0, 200) * 1e6;
        Allowance allowance;
        double working = 0;
        double lost = 0;
        for (int tick = 0; tick < 4000; ++tick) {
            working += 50e6;
            allowance.earn(50e6);
            if (const std::size_t sizes = 1 + tick % 5; allowance.covers(1e6, sizes)) {
                const double cost = 1e6 + static_cast<double>(sizes) * compileTime;
                allowance.earn(cost);
                allowance.pay(cost, sizes);
                lost += cost;
            }
            RC_ASSERT(lost <= working / 10);
        }
        RC_ASSERT(lost > working / 25 || compileTime < 1e6);
    }));
}

} // namespace
} // namespace graphtune::test
