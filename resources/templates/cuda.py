"""Made by Graphtune from a recipe. It needs cuda-python 13 and PyTorch 2.8 or later:

    graph = torch.cuda.CUDAGraph(keep_graph=True)
    with torch.cuda.graph(graph):
        ...
    graphtune_edit(graph.raw_cuda_graph())
    graph.instantiate()

Priorities act only where the graph is instantiated with USE_NODE_PRIORITY, which PyTorch does since November 2025.
A graph that lacks a rule's kernels is left as it is.
"""

import ctypes
import fnmatch
from typing import Any

from cuda.bindings import driver

# Each edit is a kernel, its nodes (none for all that call it), an attribute and its value.
RULES: list[list[tuple[str, list[int], str, list[int]]]] = [
    # @RULES@
]

NUMBERS = {
    "priority": ("PRIORITY", "priority"),
    "carveout": ("PREFERRED_SHARED_MEMORY_CARVEOUT", "sharedMemCarveout"),
    "cooperative": ("COOPERATIVE", "cooperative"),
    "cluster-policy": ("CLUSTER_SCHEDULING_POLICY_PREFERENCE", "clusterSchedulingPolicyPreference"),
    "sync-domain": ("MEM_SYNC_DOMAIN", "memSyncDomain"),
}


def call(function: Any, *arguments: Any) -> Any:
    status, *results = function(*arguments)
    if status != driver.CUresult.CUDA_SUCCESS:
        raise RuntimeError(f"{function.__name__} refused a recipe's edit: {status!r}")
    return results[0] if len(results) == 1 else results


def listed(graph: Any) -> list[tuple[Any, Any, str]]:
    """Each node with its graph and its kernel's name, in Graphtune's order."""
    count = call(driver.cuGraphGetNodes, graph)[1]
    own, inner = [], []
    for node in call(driver.cuGraphGetNodes, graph, count)[0] if count else []:
        kind, name = call(driver.cuGraphNodeGetType, node), ""
        if kind == driver.CUgraphNodeType.CU_GRAPH_NODE_TYPE_KERNEL:
            launch = call(driver.cuGraphKernelNodeGetParams, node)
            function = launch.func if int(launch.func) else call(driver.cuKernelGetFunction, launch.kern)
            name = call(driver.cuFuncGetName, function).decode()
        elif kind == driver.CUgraphNodeType.CU_GRAPH_NODE_TYPE_GRAPH:
            inner += listed(call(driver.cuGraphChildGraphNodeGetGraph, node))
        own.append((graph, node, name))
    return own + inner


WINDOWS: dict[int, int] = {}


def set_cache_aside(address: int, length: int) -> None:
    """Enough for all of the windows, as far as the device allows."""
    WINDOWS[address] = length
    attribute = driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_MAX_PERSISTING_L2_CACHE_SIZE
    most = call(driver.cuDeviceGetAttribute, attribute, call(driver.cuCtxGetDevice))
    limit = driver.CUlimit.CU_LIMIT_PERSISTING_L2_CACHE_SIZE
    call(driver.cuCtxSetLimit, limit, max(min(sum(WINDOWS.values()), most), call(driver.cuCtxGetLimit, limit)))


def set_attribute(node: Any, attribute: str, value: list[int]) -> None:
    setting = driver.CUkernelNodeAttrValue()
    if attribute == "cluster":
        name = "CLUSTER_DIMENSION"
        size = setting.clusterDim
        size.x, size.y, size.z = (value + [1, 1])[:3] if value else (0, 0, 0)
    elif attribute == "window":
        name = "ACCESS_POLICY_WINDOW"
        if value:
            parameter, offset, length, percent = value
            arguments = ctypes.cast(
                call(driver.cuGraphKernelNodeGetParams, node).kernelParams,
                ctypes.POINTER(ctypes.POINTER(ctypes.c_size_t)),
            )
            window = setting.accessPolicyWindow
            window.base_ptr, window.num_bytes, window.hitRatio = arguments[parameter][0] + offset, length, percent / 100
            window.hitProp = driver.CUaccessProperty.CU_ACCESS_PROPERTY_PERSISTING
            window.missProp = driver.CUaccessProperty.CU_ACCESS_PROPERTY_STREAMING
            set_cache_aside(arguments[parameter][0] + offset, length)
    else:
        name, field = NUMBERS[attribute]
        setattr(setting, field, type(getattr(setting, field))(value[0]))
    call(
        driver.cuGraphKernelNodeSetAttribute,
        node,
        getattr(driver.CUkernelNodeAttrID, f"CU_LAUNCH_ATTRIBUTE_{name}"),
        setting,
    )


def edges_of(graph: Any) -> list[tuple[Any, Any, Any]]:
    return list(zip(*call(driver.cuGraphGetEdges, graph, call(driver.cuGraphGetEdges, graph)[3])[:3]))


def put_last(graph: Any, branch: Any) -> Any:
    """A fork's branches get their order from the age of their first nodes, so this one is made again."""
    twin = call(driver.cuGraphAddKernelNode, graph, None, 0, call(driver.cuGraphKernelNodeGetParams, branch))
    call(driver.cuGraphKernelNodeCopyAttributes, twin, branch)
    for *ends, data in edges_of(graph):
        if int(branch) in map(int, ends):
            source, target = (twin if int(end) == int(branch) else end for end in ends)
            call(driver.cuGraphAddDependencies, graph, [source], [target], [data], 1)
    call(driver.cuGraphDestroyNode, branch)
    return twin


def reorder(graph: Any, orders: dict[int, int]) -> None:
    forks: dict[int, list[int]] = {}
    for source, target, _ in edges_of(graph):
        forks.setdefault(int(source), []).append(int(target))
    current: dict[int, Any] = {}
    for branches in forks.values():
        wanted = sorted(branches, key=lambda node: orders.get(node, 0))
        # The first few may be in order already.
        for branch in branches:
            if branch == wanted[0]:
                del wanted[0]
        for branch in wanted:
            current[branch] = put_last(graph, current.get(branch, driver.CUgraphNode(branch)))


def graphtune_edit(raw_graph: int) -> bool:
    """Returns whether a rule fitted."""
    nodes = listed(driver.CUgraph(raw_graph))

    def targets_of(kernel: str, ids: list[int]) -> list[tuple[Any, Any, str]]:
        chosen = [nodes[at] for at in ids if at < len(nodes)] if ids else nodes
        found = [each for each in chosen if each[2] and (each[2] == kernel or fnmatch.fnmatchcase(each[2], kernel))]
        return found if not ids or len(found) == len(ids) else []

    for rule in RULES:
        if not all(targets_of(kernel, ids) for kernel, ids, _, _ in rule):
            continue
        orders: dict[int, dict[int, int]] = {}
        for kernel, ids, attribute, value in rule:
            for graph, node, _ in targets_of(kernel, ids):
                if attribute == "order":
                    orders.setdefault(int(graph), {})[int(node)] = value[0]
                else:
                    set_attribute(node, attribute, value)
        for graph, in_graph in orders.items():
            reorder(driver.CUgraph(graph), in_graph)
        return True
    return False
