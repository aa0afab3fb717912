// opencl-program SCENARIO: enqueues a command buffer until it is stopped, and fails if any launch gives another
// result than its first one did. Like many programs, it reuses one kernel object and passes a null buffer.

#include "core/drivers/command_buffer_api.h"
#include "tests/programs/signals.h"

#include <thread>

using namespace graphtune;

namespace {

constexpr std::size_t items = 1024;
constexpr const char* source = R"(
kernel void add(global uint* values, global const uint* extra, uint amount)
{
    values[get_global_id(0)] += amount + (extra ? extra[0] : 0);
}
kernel void report_size(global uint* sizes)
{
    if (get_global_id(0) == 0)
        sizes[0] |= get_local_size(0);
})";

using ReadCommand = cl_int (*)(CommandBuffer, cl_command_queue, cl_mem, std::size_t, std::size_t, void*, cl_uint,
                               const SyncPoint*, SyncPoint*, MutableCommand*);

class Program {
public:
    explicit Program(std::string_view scenario) : m_isMutable(scenario == "mutable")
    {
        m_commands = m_api.createWithFlags({&m_program.queue, 1},
                                           (scenario == "exclusive" ? 0 : command_buffer::simultaneousUse) |
                                               (m_isMutable ? command_buffer::mutableFlag : 0));
        const CommandSlot slot{.buffer = m_commands};
        const std::size_t group = 16;
        const std::size_t bytes = items * sizeof(cl_uint);
        auto* work = m_program.buffer(bytes);
        cl_uint pattern = 7;
        checkCl(m_api.record(m_api.function("clCommandFillBufferKHR"), slot, work, static_cast<const void*>(&pattern),
                             sizeof pattern, std::size_t{0}, bytes),
                "fill");
        auto* add = m_program.kernel("add", std::array{work, m_sizes});
        checkCl(m_cl.clSetKernelArg(add, 1, sizeof(void*), nullptr), "pass null");
        for (const cl_uint amount : {1, 100}) {
            checkCl(m_cl.clSetKernelArg(add, 2, sizeof amount, &amount), "set an amount");
            checkCl(m_api.recordKernel({.buffer = m_commands, .handle = m_isMutable ? &m_handle : nullptr}, add, 1,
                                       nullptr, &items, &group),
                    "add");
        }
        checkCl(m_api.record(m_api.function("clCommandBarrierWithWaitListKHR"), slot), "barrier");
        std::array<std::size_t, 3> origin{};
        std::array<std::size_t, 3> region{bytes, 1, 1};
        const std::size_t noPitch = 0;
        checkCl(m_api.record(m_api.function("clCommandCopyBufferRectKHR"), slot, work, m_result, origin.data(),
                             origin.data(), region.data(), noPitch, noPitch, noPitch, noPitch),
                "copy");
        checkCl(m_api.recordKernel(slot, m_program.kernel("report_size", {&m_sizes, 1}), 1, nullptr, &items, &group),
                "report");
        if (scenario == "vendor-command")
            checkCl(reinterpret_cast<ReadCommand>(m_api.function("clCommandReadBufferPOCL"))(
                        m_commands, nullptr, work, 0, sizeof m_readBack, &m_readBack, 0, nullptr, nullptr, nullptr),
                    "read");
        checkCl(m_api.finalize(m_commands), "finalize");

        // What was passed by pointer, or set on the kernel, changes after the recording.
        *static_cast<volatile cl_uint*>(&pattern) = 1000;
        *static_cast<volatile std::size_t*>(region.data()) = 4;
        const cl_uint later = 10'000;
        checkCl(m_cl.clSetKernelArg(add, 2, sizeof later, &later), "set an amount");
    }

    void run()
    {
        auto first = launch();
        listenForSignals();
        fmt::print("first {}\n", first.back());
        std::fflush(stdout);
        const auto full = first.back();
        for (std::size_t updates = 0; stopAsked == 0;) {
            if (launch() != first)
                throw Error("WRONG result");
            if (m_isMutable && changeAsked != 0) {
                // The second addition now covers another part of the values.
                const std::size_t covered = 256 * (1 + ++updates % 4);
                checkCl(m_api.update(m_commands, {.command = m_handle, .dimensions = 1, .global = &covered}), "update");
                for (std::size_t at = 0; at < items; ++at)
                    first[at] = at < covered ? full : full - 100;
            }
        }
        std::uint32_t sizes = 0;
        m_program.read(m_sizes, {&sizes, 1});
        checkCl(m_api.release(m_commands), "release");
        fmt::print("correct, sizes {}\n", sizes);
    }

private:
    std::vector<std::uint32_t> launch()
    {
        const cl_uint zero = 0;
        std::vector<std::uint32_t> values(items);
        checkCl(m_cl.clEnqueueFillBuffer(m_program.queue, m_result, &zero, sizeof zero, 0, items * sizeof zero, 0,
                                         nullptr, nullptr),
                "clear");
        checkCl(m_api.enqueue(0, nullptr, m_commands, 0, nullptr, nullptr), "enqueue");
        m_program.read(m_result, values);
        while (infoValue<cl_uint>(m_api.getInfo, m_commands, command_buffer::stateQuery) ==
               command_buffer::pendingState)
            std::this_thread::yield();
        return values;
    }

    OpenClApi m_cl = openOpenCl();
    cl_device_id m_device = allDevices(m_cl).at(0);
    CommandBufferApi m_api{m_cl, m_device};
    OpenClProgram m_program{m_cl, m_device, source};
    cl_mem m_result = m_program.buffer(items * sizeof(cl_uint));
    cl_mem m_sizes = m_program.buffer(sizeof(cl_uint));
    bool m_isMutable;
    CommandBuffer m_commands = nullptr;
    MutableCommand m_handle = nullptr;
    cl_uint m_readBack = 0;
};

} // namespace

int main(int argc, char** argv)
try {
    Program(argc > 1 ? argv[1] : "plain").run();
    return 0;
} catch (const std::exception& error) {
    std::puts(error.what());
    return 1;
}
