// The HIP calls used here take only integers and pointers, and are the same from ROCm 5 to 7, so they need no headers.

#include "core/base/text.h"
#include "core/drivers/library.h"
#include "core/probe/copier.h"
#include "core/probe/probes.h"

namespace graphtune {
namespace {

class Hip final : public Copier {
public:
    explicit Hip(const Library& library) : m_library(library) {}

    template <typename... Args>
    bool call(const char* name, Args... arguments) const
    {
        return m_library.get<int(Args...)>(name)(arguments...) == 0;
    }

    void* allocate(int device, std::size_t bytes) override
    {
        constexpr unsigned portable = 1;
        void* memory = nullptr;
        use(std::max(device, 0));
        if (device == host)
            must("hipHostMalloc", &memory, bytes, portable);
        else
            must("hipMalloc", &memory, bytes);
        return memory;
    }

    void copy(Buffer to, Buffer from, std::size_t bytes) override
    {
        constexpr int inferDirection = 4;
        const bool isUpload = from.device == host;
        auto* stream = use(isUpload ? to.device : from.device)[isUpload ? 1 : 0];
        if (isUpload || to.device == host)
            must("hipMemcpyAsync", to.handle, from.handle, bytes, inferDirection, stream);
        else
            must("hipMemcpyPeerAsync", to.handle, to.device, from.handle, from.device, bytes, stream);
    }

    void finish(int device) override
    {
        for (auto* stream : use(device))
            must("hipStreamSynchronize", stream);
    }

    void setPeerAccess(int device, int peer, bool enabled) override
    {
        use(device);
        if (enabled)
            must("hipDeviceEnablePeerAccess", peer, 0U);
        else
            must("hipDeviceDisablePeerAccess", peer);
    }

private:
    using Streams = std::array<void*, 2>;

    void must(const char* name, auto... arguments) const
    {
        if (!call(name, arguments...))
            throw Error("{} failed.", name);
    }

    const Streams& use(int device)
    {
        constexpr unsigned nonBlocking = 1;
        must("hipSetDevice", device);
        for (auto& stream : m_streams[device])
            if (!stream)
                must("hipStreamCreateWithFlags", &stream, nonBlocking);
        return m_streams[device];
    }

    const Library& m_library;
    std::map<int, Streams> m_streams;
};

/// The number that HIP_VISIBLE_DEVICES knows a device by.
std::optional<int> unmaskedNumber(std::size_t ordinal)
{
    auto mask = environmentValue("HIP_VISIBLE_DEVICES");
    mask = mask.empty() ? environmentValue("CUDA_VISIBLE_DEVICES") : mask;
    const auto entries = split(mask, ",");
    return ordinal < entries.size() ? std::optional<int>(toInteger(entries[ordinal])) : ordinal;
}

Connection connectionBetween(const Hip& hip, int device, int peer)
{
    // HIP counts these from 0, and CUDA from 1. Its "rank" is the link's type.
    constexpr std::array attributes{Metric::Rank, Metric::Access, Metric::Atomics, Metric::ArrayAccess};
    constexpr std::uint32_t pcie = 2;
    constexpr std::uint32_t xgmi = 4;
    Connection connection;
    for (int attribute = 0; attribute < std::ssize(attributes); ++attribute)
        if (int value = 0; hip.call("hipDeviceGetP2PAttribute", &value, attribute, device, peer))
            connection.metrics[attributes.at(attribute)] = value;
    std::uint32_t type = 0;
    std::uint32_t hops = 0;
    if (hip.call("hipExtGetLinkTypeAndHopCount", device, peer, &type, &hops)) {
        connection.metrics[Metric::Hops] = hops;
        if (type == xgmi && hops > 1)
            connection.metrics[Metric::Links] = 0;
        connection.kind = type == xgmi && hops <= 1 ? LinkKind::Xgmi
                          : type == pcie            ? LinkKind::Pcie
                                                    : LinkKind::Unknown;
    }
    return connection;
}

} // namespace

Topology probeHip(bool measure)
{
    const Library library({"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5", "/opt/rocm/lib/libamdhip64.so"});
    Hip hip(library);
    Topology topology;
    int count = 0;
    if (!library || !hip.call("hipGetDeviceCount", &count))
        return topology;
    topology.sources = {"HIP"};
    for (int device = 0; device < count; ++device) {
        const auto text = [&](const char* function) {
            std::array<char, 256> buffer{};
            hip.call(function, buffer.data(), static_cast<int>(buffer.size() - 1), device);
            return std::string(buffer.data());
        };
        auto& gpu = topology.gpus.emplace_back();
        gpu.name = text("hipDeviceGetName");
        gpu.vendor = Vendor::Amd;
        gpu.place.address = canonicalAddress(text("hipDeviceGetPCIBusId"));
        gpu.index = unmaskedNumber(device);
        for (int peer = 0; peer < count; ++peer)
            if (peer != device)
                topology.connections[GpuPair(device, peer)] = connectionBetween(hip, device, peer);
    }
    if (count > 1)
        topology.note(Cause::HipRank);
    if (measure)
        measureLinks(hip, topology);
    return topology;
}

} // namespace graphtune
