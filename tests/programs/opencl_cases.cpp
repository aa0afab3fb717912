// opencl-cases CASE: uses command buffers in one of the less common ways, and prints what the driver answered.

#include "core/drivers/command_buffer_api.h"
#include "core/drivers/library.h"

#include <sys/wait.h>

#include <csignal>
#include <map>

using namespace graphtune;

namespace {

#define CALL(name) GRAPHTUNE_FROM(loader, name)

constexpr std::size_t items = 4096;
constexpr std::size_t bytes = items * sizeof(cl_uint);
constexpr int launches = 12;
constexpr const char* source = R"(
kernel void count(global uint* values) { values[get_global_id(0)] += get_global_id(0); }
kernel void paint(write_only image2d_t out) { write_imagef(out, (int2)(get_global_id(0), 0), get_global_id(0)); }
kernel void look(global uint* values, read_only image2d_t in)
{
    values[get_global_id(0)] += read_imagef(in, (int2)(get_global_id(0), 0)).x;
})";

volatile std::sig_atomic_t childSignals = 0;

struct Cases {
    void record(cl_kernel kernel)
    {
        const std::size_t group = 16;
        checkCl(api.recordKernel({.buffer = commands}, kernel, 1, nullptr, &items, &group), "record");
    }

    void finalizeCounting(cl_mem buffer)
    {
        record(program.kernel("count", {&buffer, 1}));
        checkCl(api.finalize(commands), "finalize");
    }

    void launchAll(CommandBuffer buffer)
    {
        for (int launch = 0; launch < launches; ++launch) {
            checkCl(api.enqueue(0, nullptr, buffer, 0, nullptr, nullptr), "enqueue");
            checkCl(cl.clFinish(program.queue), "finish");
        }
    }

    void events()
    {
        finalizeCounting(values);
        for (int launch = 0; launch < launches; ++launch) {
            cl_event done = nullptr;
            cl_command_queue noQueue = nullptr;
            const std::array answers{api.enqueue(0, nullptr, commands, 1, nullptr, nullptr),
                                     api.enqueue(0, &noQueue, commands, 0, nullptr, nullptr),
                                     api.enqueue(0, nullptr, commands, 0, nullptr, &done), cl.clFinish(program.queue)};
            fmt::print("answers {} {} {}, type {:x}, timed {}\n", answers[0], answers[1], answers[2],
                       infoValue<cl_command_type>(CALL(clGetEventInfo), done, CL_EVENT_COMMAND_TYPE),
                       infoValue<cl_ulong>(cl.clGetEventProfilingInfo, done, CL_PROFILING_COMMAND_END) > 0);
        }
    }

    /// Each launch waits for something that the program does only after enqueueing it.
    void gated()
    {
        finalizeCounting(values);
        for (int launch = 0; launch < launches; ++launch) {
            auto* gate = CALL(clCreateUserEvent)(program.context, nullptr);
            checkCl(api.enqueue(0, nullptr, commands, 1, &gate, nullptr), "enqueue");
            checkCl(CALL(clSetUserEventStatus)(gate, CL_COMPLETE), "open the gate");
            checkCl(cl.clFinish(program.queue), "finish");
        }
    }

    void remap()
    {
        finalizeCounting(values);
        using Remap = CommandBuffer (*)(CommandBuffer, cl_bool, cl_uint, const cl_command_queue*, cl_uint, const void*,
                                        void*, cl_int*);
        cl_int status = CL_SUCCESS;
        auto* remapped = reinterpret_cast<Remap>(api.function("clRemapCommandBufferKHR"))(
            commands, CL_FALSE, 1, &program.queue, 0, nullptr, nullptr, &status);
        checkCl(status, "remap");
        launchAll(remapped);
    }

    /// A part of a buffer that the host may not read, and an image. PoCL crashes if a buffer's kernel is given a
    /// sampler.
    void objects()
    {
        auto* hidden = cl.clCreateBuffer(program.context, CL_MEM_HOST_NO_ACCESS, 2 * bytes, nullptr, nullptr);
        const cl_buffer_region half{bytes, bytes};
        auto* part = cl.clCreateSubBuffer(hidden, 0, CL_BUFFER_CREATE_TYPE_REGION, &half, nullptr);
        const cl_image_format format{CL_RGBA, CL_FLOAT};
        cl_image_desc shape{};
        shape.image_type = CL_MEM_OBJECT_IMAGE2D;
        shape.image_width = items;
        shape.image_height = 1;
        auto* image = cl.clCreateImage(program.context, CL_MEM_READ_WRITE, &format, &shape, nullptr, nullptr);
        const auto copy = [&](cl_mem from, cl_mem to) {
            const std::size_t start = 0;
            checkCl(
                api.record(api.function("clCommandCopyBufferKHR"), {.buffer = commands}, from, to, start, start, bytes),
                "record a copy");
        };
        copy(values, part);
        record(program.kernel("paint", {&image, 1}));
        record(program.kernel("look", std::array{part, image}));
        copy(part, values);
        finalizeCounting(values);
        launchAll(commands);
    }

    void sharedMemory()
    {
        auto* kernel = program.kernel("count", {});
        checkCl(
            CALL(clSetKernelArgSVMPointer)(kernel, 0, CALL(clSVMAlloc)(program.context, CL_MEM_READ_WRITE, bytes, 0)),
            "set a pointer");
        record(kernel);
        finalizeCounting(values);
        launchAll(commands);
    }

    void large()
    {
        finalizeCounting(cl.clCreateBuffer(program.context, CL_MEM_READ_WRITE, 513 << 20, nullptr, nullptr));
        launchAll(commands);
    }

    void children()
    {
        finalizeCounting(values);
        // The driver runs its linker as a child, once for each size.
        checkCl(api.enqueue(0, nullptr, commands, 0, nullptr, nullptr), "enqueue");
        checkCl(cl.clFinish(program.queue), "finish");
        std::signal(SIGCHLD, [](int) { childSignals = childSignals + 1; });
        launchAll(commands);
        fmt::print("{} signals, wait gives {}\n", +childSignals, ::waitpid(-1, nullptr, WNOHANG | __WALL));
    }

    Library loader{{"libOpenCL.so.1"}};
    OpenClApi cl = openOpenCl();
    cl_device_id device = allDevices(cl).at(0);
    CommandBufferApi api{cl, device};
    OpenClProgram program{cl, device, source, CL_QUEUE_PROFILING_ENABLE};
    cl_mem values = program.buffer(bytes);
    CommandBuffer commands = api.createWithFlags({&program.queue, 1}, command_buffer::simultaneousUse);
};

} // namespace

int main(int argc, char** argv)
try {
    const std::map<std::string, void (Cases::*)()> byName{{"events", &Cases::events},    {"gated", &Cases::gated},
                                                          {"remap", &Cases::remap},      {"objects", &Cases::objects},
                                                          {"svm", &Cases::sharedMemory}, {"large", &Cases::large},
                                                          {"children", &Cases::children}};
    Cases cases;
    (cases.*byName.at(argc > 1 ? argv[1] : ""))();
    std::vector<std::uint32_t> result(items);
    cases.program.read(cases.values, result);
    fmt::print("result {} {}\n", result[1], result.back());
    return 0;
} catch (const std::exception& error) {
    std::puts(error.what());
    return 1;
}
