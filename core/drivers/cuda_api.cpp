#include "core/drivers/cuda_api.h"

#include "core/drivers/library.h"

#include <array>

namespace graphtune {

CudaApi::CudaApi(void* library, Resolver resolve){
#define GRAPHTUNE_QUOTE(name) #name
#define GRAPHTUNE_BIND(name) bindOrRefuse(name, resolve(library, GRAPHTUNE_QUOTE(name)));
    GRAPHTUNE_CUDA_FUNCTIONS(GRAPHTUNE_BIND)}

CudaApi CudaApi::open()
{
    void* library = ::dlopen("libcuda.so.1", RTLD_NOW);
    if (!library)
        throw Error("No NVIDIA driver is installed.");
    const CudaApi api(library, ::dlsym);
    api.check(api.cuInit(0), "start CUDA");
    return api;
}

std::string CudaApi::errorName(CUresult result) const
{
    const char* name = nullptr;
    cuGetErrorName(result, &name);
    return fmt::format("{} ({})", name ? name : "error", static_cast<int>(result));
}

void CudaApi::check(CUresult result, std::string_view action) const
{
    if (result != CUDA_SUCCESS)
        throw Error("The driver could not {}: {}.", action, errorName(result));
}

int CudaApi::deviceAttribute(CUdevice device, CUdevice_attribute attribute) const
{
    int value = 0;
    return cuDeviceGetAttribute(&value, attribute, device) == CUDA_SUCCESS ? value : 0;
}

std::string CudaApi::deviceAddress(CUdevice device) const
{
    std::array<char, 32> address{};
    cuDeviceGetPCIBusId(address.data(), address.size() - 1, device);
    return address.data();
}

std::string CudaApi::deviceName(CUdevice device) const
{
    std::array<char, 256> name{};
    cuDeviceGetName(name.data(), name.size() - 1, device);
    return name.data();
}

} // namespace graphtune
