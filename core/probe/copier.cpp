#include "core/probe/copier.h"

#include "core/record/messages.h"

#include <algorithm>
#include <chrono>
#include <utility>

namespace graphtune {
namespace {

constexpr std::size_t bufferBytes = 32 << 20;
constexpr std::size_t wordCount = bufferBytes / sizeof(std::uint64_t);

using Buffer = Copier::Buffer;

struct Endpoint {
    Buffer out;
    Buffer in;
};

struct Leg {
    Buffer to;
    Buffer from;
};

class Meter {
public:
    Meter(Copier& copier, std::size_t devices) : m_copier(copier), m_host(allocate(Copier::host))
    {
        for (std::size_t device = 0; device < devices; ++device)
            m_devices.push_back(allocate(static_cast<int>(device)));
    }

    void measureHost(std::size_t position, Metrics& metrics)
    {
        const auto& device = m_devices[position];
        const Leg up{device.in, m_host.out};
        const Leg down{m_host.in, device.in};
        const auto seed = load(device.out);
        metrics[Metric::FromHost] = gigabytesPerSecond({up});
        metrics[Metric::ToHost] = gigabytesPerSecond({down});
        bool intact = hostHolds(seed);
        metrics[Metric::HostBothWays] = gigabytesPerSecond({up, {m_host.in, device.out}});
        intact = intact && hostHolds(seed);
        metrics[Metric::HostLatency] = microseconds(up);
        metrics[Metric::Corrupt] = intact ? 0 : 1;
    }

    void measurePair(GpuPair pair, bool withP2p, Metrics& metrics)
    {
        const auto& from = m_devices[pair.from];
        const auto& to = m_devices[pair.to];
        const Leg there{to.in, from.out};
        const auto arrived = [&](std::uint64_t seed) {
            run({{m_host.in, to.in}}, bufferBytes, 1);
            return hostHolds(seed);
        };
        auto seed = load(from.out);
        metrics[withP2p ? Metric::OneWay : Metric::OneWayNoP2p] = gigabytesPerSecond({there});
        bool intact = arrived(seed);
        seed = load(from.out);
        metrics[withP2p ? Metric::BothWays : Metric::BothWaysNoP2p] = gigabytesPerSecond({there, {from.in, to.out}});
        intact = intact && arrived(seed);
        metrics[withP2p ? Metric::Latency : Metric::LatencyNoP2p] = microseconds(there);
        metrics[Metric::Corrupt] = std::max(metrics[Metric::Corrupt], intact ? 0.0 : 1.0);
    }

private:
    static std::uint64_t patternWord(std::uint64_t seed, std::size_t at)
    {
        return (seed * wordCount + at + 1) * 0x9e3779b97f4a7c15;
    }

    Endpoint allocate(int device)
    {
        return {{m_copier.allocate(device, bufferBytes), device}, {m_copier.allocate(device, bufferBytes), device}};
    }

    /// Puts a new pattern in the host's buffer and in `buffer`, so that bytes left from an earlier copy cannot pass.
    std::uint64_t load(Buffer buffer)
    {
        ++m_seed;
        auto* words = static_cast<std::uint64_t*>(m_host.out.handle);
        for (std::size_t at = 0; at < wordCount; ++at)
            words[at] = patternWord(m_seed, at);
        run({{buffer, m_host.out}}, bufferBytes, 1);
        return m_seed;
    }

    bool hostHolds(std::uint64_t seed) const
    {
        auto* words = static_cast<std::uint64_t*>(m_host.in.handle);
        std::uint64_t differences = 0;
        for (std::size_t at = 0; at < wordCount; ++at)
            differences |= std::exchange(words[at], 0) ^ patternWord(seed, at);
        return differences == 0;
    }

    /// Returns seconds.
    double run(std::initializer_list<Leg> legs, std::size_t bytes, int repeats)
    {
        const auto start = std::chrono::steady_clock::now();
        for (int repeat = 0; repeat < repeats; ++repeat)
            for (const auto& leg : legs)
                m_copier.copy(leg.to, leg.from, bytes);
        for (const auto& leg : legs)
            m_copier.finish(leg.from.device == Copier::host ? leg.to.device : leg.from.device);
        return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    }

    /// The better of two rounds; the first also wakes the link up.
    double secondsPerCopy(std::initializer_list<Leg> legs, std::size_t bytes, int repeats)
    {
        const double first = run(legs, bytes, repeats);
        return std::min(first, run(legs, bytes, repeats)) / repeats;
    }

    double gigabytesPerSecond(std::initializer_list<Leg> legs)
    {
        return static_cast<double>(legs.size() * bufferBytes) / secondsPerCopy(legs, bufferBytes, 4) / 1e9;
    }
    double microseconds(Leg leg) { return secondsPerCopy({leg}, sizeof(std::uint64_t), 200) * 1e6; }

    Copier& m_copier;
    Endpoint m_host;
    std::vector<Endpoint> m_devices;
    std::uint64_t m_seed = 0;
};

} // namespace

void measureLinks(Copier& copier, Topology& topology)
{
    const auto count = topology.gpus.size();
    if (count == 0)
        return;
    Meter meter(copier, count);
    double steps = 0;
    const auto advance = [&] {
        fmt::print("{}{}\n", progressPrefix, ++steps / static_cast<double>(count * count));
        std::fflush(stdout);
    };
    for (std::size_t gpu = 0; gpu < count; ++gpu, advance())
        meter.measureHost(gpu, topology.gpus[gpu].host);
    for (auto& [pair, connection] : topology.connections) {
        meter.measurePair(pair, false, connection.metrics);
        const auto setAccess = [&](GpuPair both, bool enabled) {
            for (const auto direction : {both, both.reversed()})
                if (valueOf(topology.between(direction).metrics, Metric::Access) == 1)
                    copier.setPeerAccess(static_cast<int>(direction.from), static_cast<int>(direction.to), enabled);
        };
        if (valueOf(connection.metrics, Metric::Access) == 1) {
            setAccess(pair, true);
            meter.measurePair(pair, true, connection.metrics);
            setAccess(pair, false);
        }
        advance();
    }
}

} // namespace graphtune
