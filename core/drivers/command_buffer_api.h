#pragma once

#include "core/drivers/opencl_api.h"

#include <array>

namespace graphtune {

// cl_khr_command_buffer is provisional: headers and drivers each follow one revision of it. So its types are
// declared here, and the revision is chosen at run time.
using CommandBuffer = struct CommandBufferObject*;
using MutableCommand = struct MutableCommandObject*;
using SyncPoint = cl_uint;

namespace command_buffer {
constexpr cl_properties flagsKey = 0x1293;
constexpr cl_bitfield simultaneousUse = 1;
constexpr cl_bitfield mutableFlag = 2;
constexpr cl_uint stateQuery = 0x1297;
constexpr cl_uint pendingState = 2;
constexpr cl_properties updatableFieldsKey = 0x12B1;
constexpr cl_bitfield localSizeField = 4;
constexpr cl_uint dispatchConfigType = 0;
} // namespace command_buffer

/// The arguments that every recording function has.
struct CommandSlot {
    CommandBuffer buffer = nullptr;
    cl_command_queue queue = nullptr;
    const cl_properties* properties = nullptr;
    cl_uint waitCount = 0;
    const SyncPoint* waitList = nullptr;
    SyncPoint* syncPoint = nullptr;
    MutableCommand* handle = nullptr;
};

/// cl_mutable_dispatch_config_khr, from revision 0.9.2 of cl_khr_command_buffer_mutable_dispatch.
struct DispatchConfig {
    MutableCommand command = nullptr;
    std::array<cl_uint, 3> argumentCounts{};
    cl_uint dimensions = 0;
    std::array<const void*, 3> argumentLists{};
    const std::size_t* offset = nullptr;
    const std::size_t* global = nullptr;
    const std::size_t* local = nullptr;
};

struct LocalSizeUpdate {
    MutableCommand command = nullptr;
    std::array<std::size_t, 3> size{};
};

/// One platform's command-buffer functions.
class CommandBufferApi {
public:
    /// Throws Error if the device has no command buffers.
    CommandBufferApi(const OpenClApi& cl, cl_device_id device);

    static bool isSupported(const OpenClApi& cl, cl_device_id device);

    void* function(const char* name) const { return m_cl.clGetExtensionFunctionAddressForPlatform(m_platform, name); }
    cl_platform_id platform() const { return m_platform; }

    /// Before revision 0.9.5, only kernel commands take properties.
    bool allCommandsTakeProperties() const { return m_revision >= CL_MAKE_VERSION(0, 9, 5); }
    /// Revision 0.9.8 dropped the pending state, and with it the refusal to enqueue a running buffer.
    bool hasPendingState() const { return m_revision < CL_MAKE_VERSION(0, 9, 8); }
    bool canUpdateLocalSize(cl_device_id device) const;
    bool canUseSimultaneously(cl_device_id device) const;

    /// Calls a recording function other than the one for kernels, with its own arguments in `middle`.
    template <typename... Middle>
    cl_int record(void* recorder, const CommandSlot& slot, Middle... middle) const
    {
        return allCommandsTakeProperties() ? call(recorder, slot, slot.properties, middle...)
                                           : call(recorder, slot, middle...);
    }

    cl_int recordKernel(const CommandSlot& slot, cl_kernel kernel, cl_uint dimensions, const std::size_t* offset,
                        const std::size_t* global, const std::size_t* local) const
    {
        return call(m_recordKernel, slot, slot.properties, kernel, dimensions, offset, global, local);
    }

    /// Throws Error. `others` are further properties, as keys and values.
    CommandBuffer createWithFlags(std::span<const cl_command_queue> queues, cl_bitfield flags,
                                  std::vector<cl_properties> others = {}) const;

    cl_int update(CommandBuffer buffer, const DispatchConfig& config) const;
    cl_int updateLocalSize(CommandBuffer buffer, const LocalSizeUpdate& size) const;

    CommandBuffer (*create)(cl_uint, const cl_command_queue*, const cl_properties*, cl_int*) = nullptr;
    cl_int (*finalize)(CommandBuffer) = nullptr;
    cl_int (*retain)(CommandBuffer) = nullptr;
    cl_int (*release)(CommandBuffer) = nullptr;
    cl_int (*enqueue)(cl_uint, cl_command_queue*, CommandBuffer, cl_uint, const cl_event*, cl_event*) = nullptr;
    cl_int (*getInfo)(CommandBuffer, cl_uint, std::size_t, void*, std::size_t*) = nullptr;

private:
    template <typename... Middle>
    static cl_int call(void* recorder, const CommandSlot& slot, Middle... middle)
    {
        using Function = cl_int (*)(CommandBuffer, cl_command_queue, Middle..., cl_uint, const SyncPoint*, SyncPoint*,
                                    MutableCommand*);
        return reinterpret_cast<Function>(recorder)(slot.buffer, slot.queue, middle..., slot.waitCount, slot.waitList,
                                                    slot.syncPoint, slot.handle);
    }

    const OpenClApi& m_cl;
    cl_platform_id m_platform;
    cl_version m_revision;
    void* m_recordKernel = nullptr;
    cl_int (*m_update)(CommandBuffer, cl_uint, const cl_uint*, const void**) = nullptr;
};

} // namespace graphtune
