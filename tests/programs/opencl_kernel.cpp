// opencl-kernel FILE OPTIONS LAUNCHES WIDTH HEIGHT GROUP_WIDTH GROUP_HEIGHT [late]: launches a command buffer that
// holds the file's kernel k(a, b), and prints a checksum of b. Both buffers hold floats. With `late`, they hold zeros
// for the first half of the launches.

#include "core/base/files.h"
#include "core/drivers/command_buffer_api.h"

#include <thread>

using namespace graphtune;

int main(int argc, char** argv)
try {
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    const auto number = [&](std::size_t at) { return std::stoul(arguments.at(at)); };
    const auto launches = number(2);
    const std::array global{number(3), number(4)};
    const std::array group{number(5), number(6)};
    constexpr std::size_t margin = 4096;
    std::vector<float> values(global[0] * global[1] + margin);
    for (std::size_t at = 0; at < values.size(); ++at)
        values[at] = static_cast<float>(at * 2654435761U % 100003) / 777;
    const auto bytes = values.size() * sizeof(float);

    const auto cl = openOpenCl();
    auto* device = allDevices(cl).at(0);
    const CommandBufferApi api(cl, device);
    const OpenClProgram program(cl, device, readFile(arguments[0]), 0, arguments[1]);
    const std::array buffers{program.buffer(bytes), program.buffer(bytes)};
    auto* commands = api.createWithFlags({&program.queue, 1}, command_buffer::simultaneousUse);
    checkCl(api.recordKernel({.buffer = commands}, program.kernel("k", buffers), global[1] > 1 ? 2 : 1, nullptr,
                             global.data(), group.data()),
            "record the kernel");
    checkCl(api.finalize(commands), "finalize");
    for (std::size_t launch = 0; launch < launches; ++launch) {
        if (launch == (arguments.size() > 7 ? launches / 2 : 0))
            for (auto* buffer : buffers)
                checkCl(cl.clEnqueueWriteBuffer(program.queue, buffer, CL_TRUE, 0, bytes, values.data(), 0, nullptr,
                                                nullptr),
                        "write");
        checkCl(api.enqueue(0, nullptr, commands, 0, nullptr, nullptr), "enqueue");
        checkCl(cl.clFinish(program.queue), "finish");
        // Leaves a tuner time to answer, however quick the kernel is.
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    std::vector<std::uint32_t> words(values.size());
    program.read(buffers[1], words);
    fmt::print("checksum {:x}\n", std::hash<std::string_view>()({reinterpret_cast<const char*>(words.data()), bytes}));
    return 0;
} catch (const std::exception& error) {
    std::puts(error.what());
    return 1;
}
