#include "core/agent/cuda/driver.h"

#include "core/agent/cuda/loader.h"

#include <dlfcn.h>

namespace graphtune {
namespace {

template <typename Handle>
void destroy(const Residence& residence, CUresult (*destroyer)(Handle), Handle handle)
{
    if (!residence.alive)
        return;
    const DriverScope scope(residence.context);
    destroyer(handle);
}

} // namespace

const CudaApi& cuda()
{
    static const CudaApi api = [] {
        const CudaApi loaded(driverLibrary(), realDlsym);
        // A function that an older driver lacks is not the program's error.
        ::dlerror();
        return loaded;
    }();
    return api;
}

DriverScope::DriverScope(CUcontext context)
    : m_relaxed(cuda().cuThreadExchangeStreamCaptureMode(&m_mode) == CUDA_SUCCESS),
      m_pushed(context != nullptr && cuda().cuCtxPushCurrent(context) == CUDA_SUCCESS)
{
}

DriverScope::~DriverScope()
{
    CUcontext popped = nullptr;
    if (m_pushed)
        cuda().cuCtxPopCurrent(&popped);
    if (m_relaxed)
        cuda().cuThreadExchangeStreamCaptureMode(&m_mode);
}

void DriverDeleter::operator()(CUgraph graph) const
{
    destroy(*residence, cuda().cuGraphDestroy, graph);
}

void DriverDeleter::operator()(CUgraphExec exec) const
{
    destroy(*residence, cuda().cuGraphExecDestroy, exec);
}

void DriverDeleter::operator()(CUevent event) const
{
    destroy(*residence, cuda().cuEventDestroy, event);
}

} // namespace graphtune
