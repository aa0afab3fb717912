#include "core/agent/opencl/kernel_state.h"

#include "core/agent/agent.h"
#include "core/agent/guard.h"
#include "core/agent/opencl/memory_objects.h"

#include <cstring>
#include <unordered_map>

namespace graphtune {
namespace {

struct Kernels {
    std::mutex mutex;
    std::unordered_map<cl_kernel, KernelState> states;
};

std::atomic<bool> incomplete = false;

void withStates(auto change)
{
    auto& kernels = immortal<Kernels>();
    if (Agent::isForkedChild())
        return;
    const std::lock_guard lock(kernels.mutex);
    if (!guarded([&] { change(kernels.states); }))
        incomplete = true;
}

/// A handle can be reused, and the driver may free a kernel at a moment that we do not see.
cl_kernel forget(cl_kernel kernel)
{
    withStates([&](auto& states) { states.erase(kernel); });
    return kernel;
}

rehearsal::Argument kernelArgumentOf(const std::string& bytes)
{
    using Kind = rehearsal::Argument::Kind;
    const void* handle = nullptr;
    if (bytes.size() == sizeof handle)
        std::memcpy(static_cast<void*>(&handle), bytes.data(), sizeof handle);
    if (isMemoryObject(handle))
        return {Kind::Memory, reinterpret_cast<std::uintptr_t>(handle)};
    if (const auto mode = samplerModeOf(handle))
        return rehearsal::pointee(&*mode, sizeof *mode, Kind::Sampler);
    return rehearsal::pointee(bytes.data(), bytes.size());
}

} // namespace

KernelState KernelState::of(cl_kernel kernel)
{
    KernelState state;
    withStates([&](auto& states) { state = states[kernel]; });
    return state;
}

bool KernelState::isIncomplete()
{
    return incomplete;
}

void KernelState::markIncomplete()
{
    incomplete = true;
}

cl_int KernelState::remember(cl_int status, cl_kernel kernel, Setter setter, cl_uint key, std::size_t size,
                             const void* value)
{
    if (status == CL_SUCCESS) {
        withStates([&](auto& states) {
            states[kernel].m_settings[key] = {setter, size, value != nullptr,
                                              value ? std::string(static_cast<const char*>(value), size) : ""};
        });
    }
    return status;
}

void KernelState::install(OpenClApi& layer)
{
    layer.clSetKernelArg = [](cl_kernel kernel, cl_uint index, std::size_t size, const void* value) {
        return remember(cl().clSetKernelArg(kernel, index, size, value), kernel, Setter::Argument, index, size, value);
    };
    layer.clSetKernelArgSVMPointer = [](cl_kernel kernel, cl_uint index, const void* pointer) {
        return remember(cl().clSetKernelArgSVMPointer(kernel, index, pointer), kernel, Setter::SvmPointer, index,
                        sizeof pointer, static_cast<const void*>(&pointer));
    };
    layer.clSetKernelExecInfo = [](cl_kernel kernel, cl_kernel_exec_info name, std::size_t size, const void* value) {
        return remember(cl().clSetKernelExecInfo(kernel, name, size, value), kernel, Setter::ExecInfo, name, size,
                        value);
    };
    layer.clCreateKernel = [](cl_program program, const char* name, cl_int* status) {
        return forget(cl().clCreateKernel(program, name, status));
    };
    layer.clCreateKernelsInProgram = [](cl_program program, cl_uint capacity, cl_kernel* kernels, cl_uint* countOut) {
        cl_uint count = 0;
        const auto status = cl().clCreateKernelsInProgram(program, capacity, kernels, countOut ? countOut : &count);
        if (status == CL_SUCCESS && kernels)
            std::for_each_n(kernels, countOut ? *countOut : count, forget);
        return status;
    };
    layer.clCloneKernel = [](cl_kernel source, cl_int* status) {
        auto* clone = cl().clCloneKernel(source, status);
        if (clone)
            withStates([&](auto& states) { states[clone] = states[source]; });
        return clone;
    };
    layer.clReleaseKernel = [](cl_kernel kernel) {
        if (infoValue<cl_uint>(cl().clGetKernelInfo, kernel, CL_KERNEL_REFERENCE_COUNT) == 1)
            forget(kernel);
        return cl().clReleaseKernel(kernel);
    };
}

std::optional<std::vector<rehearsal::Argument>> KernelState::arguments() const
{
    std::vector<rehearsal::Argument> all;
    for (const auto& [key, setting] : m_settings) {
        if (setting.setter != Setter::Argument)
            return std::nullopt;
        all.push_back(setting.hasValue ? kernelArgumentOf(setting.bytes) : rehearsal::Argument{.number = setting.size});
    }
    return all;
}

Retained<cl_kernel> KernelState::recreate(cl_kernel original) const
{
    cl_int status = CL_SUCCESS;
    Retained<cl_kernel> kernel(
        cl().clCreateKernel(infoValue<cl_program>(cl().clGetKernelInfo, original, CL_KERNEL_PROGRAM),
                            infoText(cl().clGetKernelInfo, original, CL_KERNEL_FUNCTION_NAME).c_str(), &status));
    checkCl(status, "create a kernel");
    for (const auto& [key, setting] : m_settings) {
        const void* value = setting.hasValue ? setting.bytes.data() : nullptr;
        if (setting.setter == Setter::Argument) {
            status = cl().clSetKernelArg(kernel.get(), key, setting.size, value);
        } else if (setting.setter == Setter::ExecInfo) {
            status = cl().clSetKernelExecInfo(kernel.get(), key, setting.size, value);
        } else {
            const void* pointer = nullptr;
            std::memcpy(static_cast<void*>(&pointer), setting.bytes.data(), sizeof pointer);
            status = cl().clSetKernelArgSVMPointer(kernel.get(), key, pointer);
        }
        checkCl(status, "set a kernel's argument");
    }
    return kernel;
}

} // namespace graphtune
