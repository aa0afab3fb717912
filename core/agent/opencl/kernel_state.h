#pragma once

#include "core/agent/opencl/platform.h"
#include "core/record/rehearsal.h"

namespace graphtune {

/// What the program has set on a kernel object. OpenCL cannot read that back, and PoCL's clCloneKernel loses null
/// buffers, so the calls themselves are kept.
class KernelState {
public:
    /// Empty if nothing was set.
    static KernelState of(cl_kernel kernel);

    /// Set once the program can change kernels through a function that we do not see.
    static bool isIncomplete();
    static void markIncomplete();

    /// Replaces the functions that change kernels.
    static void install(OpenClApi& layer);

    /// A new object for the same kernel function, in this state. Throws Error.
    Retained<cl_kernel> recreate(cl_kernel original) const;

    /// Empty if the kernel can reach shared virtual memory.
    std::optional<std::vector<rehearsal::Argument>> arguments() const;

private:
    enum class Setter { Argument, SvmPointer, ExecInfo };

    struct Setting {
        Setter setter = Setter::Argument;
        std::size_t size = 0;
        bool hasValue = false;
        std::string bytes;
    };

    static cl_int remember(cl_int status, cl_kernel kernel, Setter setter, cl_uint key, std::size_t size,
                           const void* value);

    /// By argument index, or by the exec info's name, which is far larger than any index.
    std::map<cl_uint, Setting> m_settings;
};

} // namespace graphtune
