#include "core/agent/cuda/node_reader.h"

#include "core/agent/guard.h"
#include "core/agent/handle_map.h"
#include "core/drivers/cuda_attributes.h"

#include <dlfcn.h>

#include <filesystem>

namespace graphtune {
namespace {

struct Conditional {
    CUgraphConditionalNodeType type;
    std::vector<CUgraph> bodies;
};
using Conditionals = HandleMap<CUgraphNode, Conditional>;

EdgeKind edgeKindOf(const CUgraphEdgeData& data)
{
    if (data.from_port == CU_GRAPH_KERNEL_NODE_PORT_LAUNCH_ORDER)
        return EdgeKind::LaunchCompletion;
    return data.type == CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC ? EdgeKind::Programmatic : EdgeKind::Full;
}

MemoryType memoryTypeOf(CUmemorytype type)
{
    return type == CU_MEMORYTYPE_HOST     ? MemoryType::Host
           : type == CU_MEMORYTYPE_ARRAY  ? MemoryType::Array
           : type == CU_MEMORYTYPE_DEVICE ? MemoryType::Device
                                          : MemoryType::Unified;
}

/// The library's file name carries the driver's exact version, which no driver call gives.
std::string driverVersion()
{
    int version = 0;
    cuda().cuDriverGetVersion(&version);
    Dl_info library{};
    std::error_code ignored;
    ::dladdr(reinterpret_cast<void*>(cuda().cuInit), &library);
    return fmt::format(
        "CUDA {}.{} ({})", version / 1000, version % 1000 / 10,
        std::filesystem::canonical(library.dli_fname ? library.dli_fname : "", ignored).filename().string());
}

Device readDevice(CUdevice device)
{
    const auto attribute = [&](CUdevice_attribute which) { return cuda().deviceAttribute(device, which); };
    static const auto& driver = *new std::string(driverVersion());
    int least = 0;
    int greatest = 0;
    cuda().cuCtxGetStreamPriorityRange(&least, &greatest);
    std::size_t setAside = 0;
    const bool hasSetAside = cuda().cuCtxGetLimit(&setAside, CU_LIMIT_PERSISTING_L2_CACHE_SIZE) == CUDA_SUCCESS;
    constexpr int firstWithCarveout = 7;
    return {.name = cuda().deviceName(device),
            .driver = driver,
            .address = cuda().deviceAddress(device),
            .leastPriority = least,
            .greatestPriority = greatest,
            .maxWindowBytes = attribute(CU_DEVICE_ATTRIBUTE_MAX_PERSISTING_L2_CACHE_SIZE) > 0
                                  ? attribute(CU_DEVICE_ATTRIBUTE_MAX_ACCESS_POLICY_WINDOW_SIZE)
                                  : 0,
            .syncDomains = attribute(CU_DEVICE_ATTRIBUTE_MEM_SYNC_DOMAIN_COUNT),
            .carveout = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) >= firstWithCarveout,
            .clusters = attribute(CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH) != 0,
            .cooperative = attribute(CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH) != 0,
            .updatesInPlace = true,
            .maxWorkItems = {},
            .multiprocessors = Multiprocessors{attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
                                               attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
                                               attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
                                               attribute(CU_DEVICE_ATTRIBUTE_WARP_SIZE),
                                               attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
                                               attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
                                               attribute(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR),
                                               attribute(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK),
                                               attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
                                               attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK),
                                               attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
                                               attribute(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK)},
            .setAsideBytes = hasSetAside ? std::optional<std::int64_t>(setAside) : std::nullopt};
}

CopyFacts readCopy(const CUDA_MEMCPY3D& copy)
{
    const auto deviceOf = [](CUmemorytype type, CUdeviceptr pointer) {
        int ordinal = 0;
        auto actual = CU_MEMORYTYPE_HOST;
        const bool known =
            (type == CU_MEMORYTYPE_DEVICE || type == CU_MEMORYTYPE_UNIFIED) &&
            cuda().cuPointerGetAttribute(&actual, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, pointer) == CUDA_SUCCESS &&
            cuda().cuPointerGetAttribute(&ordinal, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, pointer) == CUDA_SUCCESS;
        return known && actual == CU_MEMORYTYPE_DEVICE ? ordinal : -1;
    };
    const int from = deviceOf(copy.srcMemoryType, copy.srcDevice);
    const int to = deviceOf(copy.dstMemoryType, copy.dstDevice);
    CopyFacts facts{memoryTypeOf(copy.srcMemoryType), memoryTypeOf(copy.dstMemoryType),
                    ByteCount{copy.WidthInBytes * copy.Height * copy.Depth}};
    for (const auto extent : {copy.WidthInBytes, copy.Height, copy.Depth})
        facts.extent.push_back(static_cast<std::int64_t>(extent));
    if (from >= 0 && to >= 0 && from != to)
        facts.gpus = {cuda().deviceAddress(from), cuda().deviceAddress(to)};
    return facts;
}

void readOtherAttributes(CUgraphNode handle, Node& node)
{
    CUlaunchAttributeValue value;
    const auto has = [&](CUlaunchAttributeID id) {
        value = {};
        return cuda().cuGraphKernelNodeGetAttribute(handle, id, &value) == CUDA_SUCCESS;
    };
    if (has(CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE))
        node.kernel.deviceUpdatable = value.deviceUpdatableKernelNode.deviceUpdatable != 0;
    if (has(CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP))
        node.fields.push_back({"Sync domain map", fmt::format("default {}, remote {}", value.memSyncDomainMap.default_,
                                                              value.memSyncDomainMap.remote)});
    if (const auto& size = value.preferredClusterDim;
        has(CU_LAUNCH_ATTRIBUTE_PREFERRED_CLUSTER_DIMENSION) && size.x != 0)
        node.fields.push_back({"Preferred cluster", fmt::format("{}x{}x{}", size.x, size.y, size.z)});
    if (has(CU_LAUNCH_ATTRIBUTE_NVLINK_UTIL_CENTRIC_SCHEDULING) && value.nvlinkUtilCentricScheduling != 0)
        node.fields.push_back({"NVLink-centric", "yes"});
}

class NodeReader {
public:
    explicit NodeReader(std::int64_t multiprocessors) : m_multiprocessors(multiprocessors) {}

    Node read(CUgraphNode handle, NodeKind kind)
    {
        Node node = kind == NodeKind::Kernel ? readKernel(handle) : Node();
        if (CUgraphNodeType type{};
            kind == NodeKind::Unknown && cuda().cuGraphNodeGetType(handle, &type) == CUDA_SUCCESS)
            node.name = fmt::format("Node type {}", static_cast<int>(type));
        if (CUDA_MEMSET_NODE_PARAMS fill{};
            kind == NodeKind::Memset && cuda().cuGraphMemsetNodeGetParams(handle, &fill) == CUDA_SUCCESS)
            return fillNode(fill.elementSize, fill.width, fill.height, fill.pitch);
        node.facts = factsOf(handle, kind);
        return node;
    }

private:
    static KindFacts factsOf(CUgraphNode handle, NodeKind kind)
    {
        if (CUDA_MEMCPY3D copy{};
            kind == NodeKind::Memcpy && cuda().cuGraphMemcpyNodeGetParams(handle, &copy) == CUDA_SUCCESS)
            return readCopy(copy);
        if (CUDA_MEM_ALLOC_NODE_PARAMS block{};
            kind == NodeKind::MemAlloc && cuda().cuGraphMemAllocNodeGetParams(handle, &block) == CUDA_SUCCESS)
            return AllocationFacts{{block.bytesize}};
        if (CUDA_BATCH_MEM_OP_NODE_PARAMS batch{};
            kind == NodeKind::BatchMemOp && cuda().cuGraphBatchMemOpNodeGetParams(handle, &batch) == CUDA_SUCCESS)
            return BatchFacts{batch.count};
        if (kind != NodeKind::Conditional)
            return {};
        const auto known = immortal<Conditionals>().find(handle);
        return ConditionalFacts{!known                                    ? ConditionalType::Unseen
                                : known->type == CU_GRAPH_COND_TYPE_IF    ? ConditionalType::If
                                : known->type == CU_GRAPH_COND_TYPE_WHILE ? ConditionalType::While
                                                                          : ConditionalType::Switch};
    }

    Node readKernel(CUgraphNode handle)
    {
        const auto launch = kernelParameters(handle);
        const auto threads = launch.blockDimX * launch.blockDimY * launch.blockDimZ;
        auto [known, isNew] = m_functions.try_emplace({launch.func, threads, launch.sharedMemBytes});
        if (isNew)
            known->second = readFunction(launch.func, threads, launch.sharedMemBytes);
        Node node = known->second;
        node.kernel.grid = {launch.gridDimX, launch.gridDimY, launch.gridDimZ};
        node.kernel.block = {launch.blockDimX, launch.blockDimY, launch.blockDimZ};
        node.kernel.dynamicSharedBytes = launch.sharedMemBytes;
        for (const auto attribute : allAttributes())
            if (describe(attribute).isOn(Backend::Cuda))
                if (auto value = readAttribute(cuda(), handle, attribute))
                    node.attributes.emplace_hint(node.attributes.end(), attribute, std::move(*value));
        readOtherAttributes(handle, node);
        return node;
    }

    Node readFunction(CUfunction function, unsigned threads, unsigned dynamicShared) const
    {
        const auto attribute = [&](CUfunction_attribute which) -> std::optional<std::int64_t> {
            int value = 0;
            return cuda().cuFuncGetAttribute(&value, which, function) == CUDA_SUCCESS ? std::optional(value)
                                                                                      : std::nullopt;
        };
        Node node;
        if (const char* name = nullptr; cuda().cuFuncGetName(&name, function) == CUDA_SUCCESS && name)
            node.name = name;
        auto& kernel = node.kernel;
        kernel.registers = attribute(CU_FUNC_ATTRIBUTE_NUM_REGS);
        kernel.staticSharedBytes = attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
        constexpr int largestCluster = 16;
        if (attribute(CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED) == 1)
            kernel.maxGroupSize = largestCluster;
        if (const auto width = attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH).value_or(0); width > 0)
            kernel.requiredGroup = {width, attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT).value_or(1),
                                    attribute(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH).value_or(1)};
        int blocks = 0;
        if (m_multiprocessors > 0 && cuda().cuOccupancyMaxActiveBlocksPerMultiprocessor(
                                         &blocks, function, static_cast<int>(threads), dynamicShared) == CUDA_SUCCESS)
            kernel.maxResidentBlocks = blocks * m_multiprocessors;
        return node;
    }

    std::int64_t m_multiprocessors;
    std::map<std::tuple<CUfunction, unsigned, unsigned>, Node> m_functions;
};

} // namespace

void rememberConditional(CUgraphNode node, const CUDA_CONDITIONAL_NODE_PARAMS& parameters)
{
    const std::vector bodies(parameters.phGraph_out, parameters.phGraph_out + parameters.size);
    immortal<Conditionals>().exchange(node, std::make_shared<Conditional>(parameters.type, bodies));
}

std::vector<int> cudaAttributesRead()
{
    std::vector<int> ids{CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE, CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP,
                         CU_LAUNCH_ATTRIBUTE_PREFERRED_CLUSTER_DIMENSION,
                         CU_LAUNCH_ATTRIBUTE_NVLINK_UTIL_CENTRIC_SCHEDULING};
    for (const auto attribute : allAttributes())
        if (describe(attribute).isOn(Backend::Cuda))
            ids.push_back(toDriver(attribute, {}).id);
    return ids;
}

NodeKind cudaKindOf(CUgraphNode node)
{
    // By CUgraphNodeType.
    constexpr std::array kinds{NodeKind::Kernel,        NodeKind::Memcpy,      NodeKind::Memset,
                               NodeKind::Host,          NodeKind::ChildGraph,  NodeKind::Empty,
                               NodeKind::EventWait,     NodeKind::EventRecord, NodeKind::SemaphoreSignal,
                               NodeKind::SemaphoreWait, NodeKind::MemAlloc,    NodeKind::MemFree,
                               NodeKind::BatchMemOp,    NodeKind::Conditional};
    CUgraphNodeType type{};
    cuda().check(cuda().cuGraphNodeGetType(node, &type), "read a node");
    const auto index = static_cast<std::size_t>(type);
    return index < kinds.size() ? kinds.at(index) : NodeKind::Unknown;
}

std::vector<GraphHandle> cudaConditionalBodies(CUgraphNode node)
{
    std::vector<GraphHandle> bodies;
    if (const auto known = immortal<Conditionals>().find(node))
        for (auto* body : known->bodies)
            bodies.push_back(reinterpret_cast<GraphHandle>(body));
    return bodies;
}

// Node by node: cuGraphGetEdges lists edges by their source, which loses the order that an update pairs them by.
std::optional<EdgeList> cudaEdgesWithKinds(std::span<const NodeHandle> nodes)
{
    EdgeList edges;
    std::vector<CUgraphEdgeData> data;
    for (auto* handle : nodes) {
        auto* node = reinterpret_cast<CUgraphNode>(handle);
        std::size_t count = 0;
        const auto result = cuda().cuGraphNodeGetDependencies(node, nullptr, nullptr, &count);
        if (result == CUDA_ERROR_NOT_SUPPORTED)
            return std::nullopt;
        cuda().check(result, "list the edges");
        const auto first = data.size();
        data.resize(first + count);
        edges.from.resize(first + count);
        edges.to.resize(first + count, handle);
        if (count > 0)
            cuda().check(cuda().cuGraphNodeGetDependencies(node, reinterpret_cast<CUgraphNode*>(&edges.from[first]),
                                                           &data[first], &count),
                         "list the edges");
    }
    std::ranges::transform(data, std::back_inserter(edges.kinds), edgeKindOf);
    return edges;
}

CUDA_KERNEL_NODE_PARAMS kernelParameters(CUgraphNode node)
{
    CUDA_KERNEL_NODE_PARAMS parameters{};
    cuda().check(cuda().cuGraphKernelNodeGetParams(node, &parameters), "read a kernel node");
    if (!parameters.func && parameters.kern) {
        const DriverScope scope(cudaRuntime(), parameters.ctx);
        cuda().cuKernelGetFunction(&parameters.func, parameters.kern);
    }
    return parameters;
}

void describeCudaNodes(const Skeleton& skeleton, Graph& graph)
{
    if (CUdevice device = 0; cuda().cuCtxGetDevice(&device) == CUDA_SUCCESS)
        graph.device = readDevice(device);
    NodeReader reader(graph.device ? graph.device->multiprocessors->count : 0);
    for (const auto& listed : skeleton.nodes)
        graph.nodes.push_back(reader.read(reinterpret_cast<CUgraphNode>(listed.handle), listed.kind));
}

} // namespace graphtune
