#include "core/drivers/cuda_attributes.h"

#include <cmath>

namespace graphtune {
namespace {

CUlaunchAttributeID driverId(Attribute attribute)
{
    switch (attribute) {
    case Attribute::Priority:
        return CU_LAUNCH_ATTRIBUTE_PRIORITY;
    case Attribute::Carveout:
        return CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT;
    case Attribute::ClusterDimension:
        return CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
    case Attribute::ClusterPolicy:
        return CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE;
    case Attribute::Cooperative:
        return CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
    case Attribute::AccessWindow:
        return CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW;
    case Attribute::SyncDomain:
        return CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN;
    default:
        throw Error("CUDA kernels have no {}.", describe(attribute).key);
    }
}

} // namespace

CUlaunchAttribute toDriver(Attribute attribute, const Value& value, CUdeviceptr windowBase)
{
    CUlaunchAttribute result{};
    result.id = driverId(attribute);
    if (value.empty())
        return result;
    const auto at = [&](std::size_t index) { return static_cast<unsigned>(index < value.size() ? value[index] : 1); };
    auto& out = result.value;
    if (attribute == Attribute::ClusterDimension) {
        out.clusterDim = {at(0), at(1), at(2)};
    } else if (attribute == Attribute::AccessWindow) {
        const auto window = AccessWindow::from(value);
        out.accessPolicyWindow = {reinterpret_cast<void*>(windowBase + window.offset),
                                  static_cast<std::size_t>(window.bytes), static_cast<float>(window.hitPercent) / 100,
                                  CU_ACCESS_PROPERTY_PERSISTING, CU_ACCESS_PROPERTY_STREAMING};
    } else {
        // Every other attribute is one 32-bit number at the start of the union.
        out.priority = static_cast<int>(value[0]);
    }
    return result;
}

std::optional<Value> readAttribute(const CudaApi& cuda, CUgraphNode node, Attribute attribute)
{
    CUlaunchAttributeValue in{};
    if (cuda.cuGraphKernelNodeGetAttribute(node, driverId(attribute), &in) != CUDA_SUCCESS)
        return std::nullopt;
    switch (attribute) {
    case Attribute::ClusterDimension:
        return in.clusterDim.x == 0 ? Value() : Value{in.clusterDim.x, in.clusterDim.y, in.clusterDim.z};
    case Attribute::AccessWindow: {
        const AccessWindow window{.bytes = static_cast<std::int64_t>(in.accessPolicyWindow.num_bytes),
                                  .hitPercent = std::lround(in.accessPolicyWindow.hitRatio * 100)};
        return window.bytes == 0 ? Value() : window.value();
    }
    case Attribute::Carveout:
        // What a driver reports for "not set" is not documented, so a zero is not taken for a chosen 0%.
        return in.sharedMemCarveout == 0 || in.sharedMemCarveout > 100 ? Value() : Value{in.sharedMemCarveout};
    default:
        return Value{in.priority};
    }
}

void writeAttribute(const CudaApi& cuda, CUgraphNode node, Attribute attribute, const Value& value,
                    CUdeviceptr windowBase)
{
    const auto setting = toDriver(attribute, value, windowBase);
    cuda.check(cuda.cuGraphKernelNodeSetAttribute(node, setting.id, &setting.value),
               fmt::format("set {} to {}", describe(attribute).key, formatValue(attribute, value)));
}

} // namespace graphtune
