#include "core/agent/cuda/graph_reader.h"

#include "core/agent/guard.h"
#include "core/agent/handle_map.h"
#include "core/base/text.h"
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

NodeKind kindOf(CUgraphNodeType type)
{
    // By CUgraphNodeType.
    constexpr std::array kinds{NodeKind::Kernel,        NodeKind::Memcpy,      NodeKind::Memset,
                               NodeKind::Host,          NodeKind::ChildGraph,  NodeKind::Empty,
                               NodeKind::EventWait,     NodeKind::EventRecord, NodeKind::SemaphoreSignal,
                               NodeKind::SemaphoreWait, NodeKind::MemAlloc,    NodeKind::MemFree,
                               NodeKind::BatchMemOp,    NodeKind::Conditional};
    const auto index = static_cast<std::size_t>(type);
    return index < kinds.size() ? kinds.at(index) : NodeKind::Unknown;
}

EdgeKind kindOf(const CUgraphEdgeData& data)
{
    if (data.from_port == CU_GRAPH_KERNEL_NODE_PORT_LAUNCH_ORDER)
        return EdgeKind::LaunchCompletion;
    return data.type == CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC ? EdgeKind::Programmatic : EdgeKind::Full;
}

char memoryLetter(CUmemorytype type)
{
    return type == CU_MEMORYTYPE_HOST     ? 'H'
           : type == CU_MEMORYTYPE_ARRAY  ? 'A'
           : type == CU_MEMORYTYPE_DEVICE ? 'D'
                                          : 'U';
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
            .maxWorkItems = {}};
}

std::optional<PeerCopy> readPeerCopy(CUgraphNode handle)
{
    CUDA_MEMCPY3D copy{};
    const auto deviceOf = [](CUmemorytype type, CUdeviceptr pointer) {
        int ordinal = 0;
        auto actual = CU_MEMORYTYPE_HOST;
        const bool known =
            (type == CU_MEMORYTYPE_DEVICE || type == CU_MEMORYTYPE_UNIFIED) &&
            cuda().cuPointerGetAttribute(&actual, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, pointer) == CUDA_SUCCESS &&
            cuda().cuPointerGetAttribute(&ordinal, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, pointer) == CUDA_SUCCESS;
        return known && actual == CU_MEMORYTYPE_DEVICE ? ordinal : -1;
    };
    if (cuda().cuGraphMemcpyNodeGetParams(handle, &copy) != CUDA_SUCCESS)
        return std::nullopt;
    const int from = deviceOf(copy.srcMemoryType, copy.srcDevice);
    const int to = deviceOf(copy.dstMemoryType, copy.dstDevice);
    if (from < 0 || to < 0 || from == to)
        return std::nullopt;
    return PeerCopy{cuda().deviceAddress(from), cuda().deviceAddress(to), copy.WidthInBytes * copy.Height * copy.Depth};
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

class Reader {
public:
    explicit Reader(std::uint64_t flags)
    {
        m_read.graph.flags = flags;
        if (CUdevice device = 0; cuda().cuCtxGetDevice(&device) == CUDA_SUCCESS) {
            m_read.graph.device = readDevice(device);
            m_multiprocessors = cuda().deviceAttribute(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
        }
    }

    void readBody(CUgraph source, std::optional<NodeId> parent, std::uint32_t body, std::size_t depth)
    {
        if (depth > maxGraphNesting)
            throw Error("The graph is nested too deeply.");
        const auto handles = nodesOf(source);
        const auto first = static_cast<NodeId>(m_read.handles.size());
        std::unordered_map<CUgraphNode, NodeId> ids;
        for (auto* handle : handles) {
            ids[handle] = static_cast<NodeId>(m_read.handles.size());
            m_read.handles.push_back(handle);
            auto& node = m_read.graph.nodes.emplace_back(readNode(handle));
            node.parent = parent;
            node.body = body;
        }
        readEdges(source, ids);
        for (NodeId id = first; id < first + handles.size(); ++id) {
            const auto bodies = bodiesOf(id);
            for (std::uint32_t index = 0; index < bodies.size(); ++index)
                readBody(bodies[index], id, index, depth + 1);
        }
    }

    ReadGraph take() { return std::move(m_read); }

private:
    std::vector<CUgraph> bodiesOf(NodeId id) const
    {
        const auto kind = m_read.graph.nodes[id].kind;
        CUgraph child = nullptr;
        if (kind == NodeKind::ChildGraph) {
            cuda().check(cuda().cuGraphChildGraphNodeGetGraph(m_read.handles[id], &child), "read a child graph");
            return {child};
        }
        const auto known = kind == NodeKind::Conditional ? immortal<Conditionals>().find(m_read.handles[id]) : nullptr;
        return known ? known->bodies : std::vector<CUgraph>();
    }

    void readEdges(CUgraph source, const std::unordered_map<CUgraphNode, NodeId>& ids)
    {
        const auto query = [&](CUgraphNode* from, CUgraphNode* to, CUgraphEdgeData* data, std::size_t* count) {
            const auto result = cuda().cuGraphGetEdges(source, from, to, data, count);
            cuda().check(result == CUDA_ERROR_NOT_SUPPORTED ? cuda().graphGetPlainEdges(source, from, to, count)
                                                            : result,
                         "list the edges");
        };
        std::size_t count = 0;
        query(nullptr, nullptr, nullptr, &count);
        std::vector<CUgraphNode> from(count);
        std::vector<CUgraphNode> to(count);
        std::vector<CUgraphEdgeData> data(count);
        if (count > 0)
            query(from.data(), to.data(), data.data(), &count);
        for (std::size_t at = 0; at < count; ++at)
            m_read.graph.edges.push_back({ids.at(from[at]), ids.at(to[at]), kindOf(data[at])});
    }

    Node readNode(CUgraphNode handle)
    {
        CUgraphNodeType type{};
        cuda().check(cuda().cuGraphNodeGetType(handle, &type), "read a node");
        Node node = type == CU_GRAPH_NODE_TYPE_KERNEL ? readKernel(handle) : Node();
        node.kind = kindOf(type);
        if (node.kind == NodeKind::Unknown)
            node.name = fmt::format("Node type {}", static_cast<int>(type));
        node.detail = detailOf(handle, node.kind);
        if (node.kind == NodeKind::Memcpy)
            node.peerCopy = readPeerCopy(handle);
        return node;
    }

    static std::string detailOf(CUgraphNode handle, NodeKind kind)
    {
        if (CUDA_MEMCPY3D copy{};
            kind == NodeKind::Memcpy && cuda().cuGraphMemcpyNodeGetParams(handle, &copy) == CUDA_SUCCESS)
            return fmt::format("{}to{} {}", memoryLetter(copy.srcMemoryType), memoryLetter(copy.dstMemoryType),
                               formatBytes(copy.WidthInBytes * copy.Height * copy.Depth));
        if (CUDA_MEMSET_NODE_PARAMS fill{};
            kind == NodeKind::Memset && cuda().cuGraphMemsetNodeGetParams(handle, &fill) == CUDA_SUCCESS)
            return formatBytes(fill.elementSize * fill.width * fill.height);
        if (CUDA_MEM_ALLOC_NODE_PARAMS block{};
            kind == NodeKind::MemAlloc && cuda().cuGraphMemAllocNodeGetParams(handle, &block) == CUDA_SUCCESS)
            return formatBytes(block.bytesize);
        if (CUDA_BATCH_MEM_OP_NODE_PARAMS batch{};
            kind == NodeKind::BatchMemOp && cuda().cuGraphBatchMemOpNodeGetParams(handle, &batch) == CUDA_SUCCESS)
            return counted(batch.count, "operation");
        if (kind != NodeKind::Conditional)
            return {};
        const auto known = immortal<Conditionals>().find(handle);
        if (!known)
            return "bodies unknown";
        return known->type == CU_GRAPH_COND_TYPE_IF      ? "IF"
               : known->type == CU_GRAPH_COND_TYPE_WHILE ? "WHILE"
                                                         : "SWITCH";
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
        for (const auto& info : attributeTable())
            if (auto value = info.backend == Backend::Cuda ? readAttribute(cuda(), handle, info.id) : std::nullopt)
                node.attributes[info.id] = std::move(*value);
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

    ReadGraph m_read;
    int m_multiprocessors = 0;
    std::map<std::tuple<CUfunction, unsigned, unsigned>, Node> m_functions;
};

} // namespace

void rememberConditional(CUgraphNode node, const CUDA_CONDITIONAL_NODE_PARAMS& parameters)
{
    const std::vector bodies(parameters.phGraph_out, parameters.phGraph_out + parameters.size);
    immortal<Conditionals>().exchange(node, std::make_shared<Conditional>(parameters.type, bodies));
}

std::vector<CUgraphNode> nodesOf(CUgraph graph)
{
    std::size_t count = 0;
    cuda().check(cuda().cuGraphGetNodes(graph, nullptr, &count), "list the nodes");
    std::vector<CUgraphNode> nodes(count);
    if (count > 0)
        cuda().check(cuda().cuGraphGetNodes(graph, nodes.data(), &count), "list the nodes");
    return nodes;
}

CUDA_KERNEL_NODE_PARAMS kernelParameters(CUgraphNode node)
{
    CUDA_KERNEL_NODE_PARAMS parameters{};
    cuda().check(cuda().cuGraphKernelNodeGetParams(node, &parameters), "read a kernel node");
    if (!parameters.func && parameters.kern) {
        const DriverScope scope(parameters.ctx);
        cuda().cuKernelGetFunction(&parameters.func, parameters.kern);
    }
    return parameters;
}

ReadGraph readGraph(CUgraph source, std::uint64_t flags)
{
    Reader reader(flags);
    reader.readBody(source, std::nullopt, 0, 0);
    return reader.take();
}

} // namespace graphtune
