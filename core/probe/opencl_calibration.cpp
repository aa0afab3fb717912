#include "core/drivers/command_buffer_api.h"
#include "core/probe/probes.h"

namespace graphtune {
namespace {

constexpr const char* source = R"(
kernel void report_size(global uint* size)
{
    if (get_global_id(0) == 0)
        *size = get_local_size(0);
})";

} // namespace

Calibration calibrateOpenCl(const std::string& platformName, const std::string& deviceName)
{
    constexpr std::size_t global = 64;
    constexpr std::size_t before = 4;
    constexpr std::size_t after = 8;
    const auto cl = openOpenCl();
    auto* device = findDevice(cl, platformName, deviceName);
    const CommandBufferApi api(cl, device);
    const OpenClProgram probe(cl, device, source);

    AttributeCalibration entry;
    entry.note = "a kernel reported the size that it ran with.";
    const auto sizeSeen = [&](bool byUpdate) {
        auto* report = probe.buffer(sizeof(cl_uint));
        auto* buffer = api.createWithFlags({&probe.queue, 1}, byUpdate ? command_buffer::mutableFlag : 0);
        const std::array<cl_properties, 3> updatable{command_buffer::updatableFieldsKey, command_buffer::localSizeField,
                                                     0};
        MutableCommand command = nullptr;
        checkCl(api.recordKernel({.buffer = buffer,
                                  .properties = byUpdate ? updatable.data() : nullptr,
                                  .handle = byUpdate ? &command : nullptr},
                                 probe.kernel("report_size", {&report, 1}), 1, nullptr, &global,
                                 byUpdate ? &before : &after),
                "record the probe");
        checkCl(api.finalize(buffer), "finalize the probe");
        if (byUpdate)
            entry.updateResult = api.updateLocalSize(buffer, {command, {after, 1, 1}});
        checkCl(api.enqueue(0, nullptr, buffer, 0, nullptr, nullptr), "launch the probe");
        std::uint32_t size = 0;
        probe.read(report, {&size, 1});
        return reachOf(size == after);
    };
    entry.afresh = sizeSeen(false);
    if (api.canUpdateLocalSize(device))
        entry.byUpdate = sizeSeen(true);
    if (entry.afresh == Reach::Missed)
        entry.note = "a probe kernel ran with another size than the one that it was given.";
    return {{{Attribute::WorkGroupSize, entry}}, {}};
}

} // namespace graphtune
