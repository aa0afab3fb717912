// Sharing memory with other GPUs and processes. There are none, so each call only leaves its line in the log.

#include "tests/standin/model.h"

#include <algorithm>
#include <numeric>
#include <ranges>

using namespace standin;

namespace {

CUresult beginSharing()
{
    log("share");
    return CUDA_SUCCESS;
}

} // namespace

extern "C" {

CUresult cuCtxEnablePeerAccess(CUcontext, unsigned flags)
{
    return flags == 0 ? beginSharing() : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuIpcGetMemHandle(CUipcMemHandle* handle, CUdeviceptr)
{
    std::iota(std::begin(handle->reserved), std::end(handle->reserved), 1);
    return beginSharing();
}

/// The handle comes by value, and a hook has to pass all of it on.
CUresult cuIpcOpenMemHandle(CUdeviceptr* pointer, CUipcMemHandle handle, unsigned flags)
{
    const bool isWhole = std::ranges::equal(handle.reserved, std::views::iota(1, CU_IPC_HANDLE_SIZE + 1));
    if (!isWhole || flags != CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS)
        return CUDA_ERROR_INVALID_VALUE;
    return give(pointer, 0, beginSharing());
}

CUresult cuMemExportToShareableHandle(void*, CUmemGenericAllocationHandle, CUmemAllocationHandleType,
                                      unsigned long long)
{
    return beginSharing();
}

CUresult cuMemImportFromShareableHandle(CUmemGenericAllocationHandle* handle, void*, CUmemAllocationHandleType)
{
    return give(handle, 1, beginSharing());
}

CUresult cuMulticastAddDevice(CUmemGenericAllocationHandle, CUdevice)
{
    return beginSharing();
}

CUresult cuMemSetAccess(CUdeviceptr, size_t, const CUmemAccessDesc* grants, size_t count)
{
    const auto isPeer = [](const CUmemAccessDesc& grant) { return grant.location.id != 0; };
    return std::any_of(grants, grants + count, isPeer) ? beginSharing() : CUDA_SUCCESS;
}

} // extern "C"
