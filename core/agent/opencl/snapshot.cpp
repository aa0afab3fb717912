#include "core/agent/opencl/snapshot.h"

#include "core/base/descriptor.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include <atomic>
#include <thread>

namespace graphtune {

struct Snapshot::File {
    explicit File(std::size_t bytes) : size(std::max<std::size_t>(bytes, 1))
    {
        // Past that limit, the system would end the program with a signal.
        if (rlimit limit{}; ::getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur)
            throw Error("The copies are larger than the program's limit on the size of a file.");
        if (descriptor && ::ftruncate(descriptor.get(), static_cast<off_t>(size)) == 0)
            start = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor.get(), 0);
        if (start == MAP_FAILED)
            throw Error("There is no room for the copies: {}.", systemMessage());
    }
    File(const File&) = delete;
    File& operator=(const File&) = delete;
    ~File() { ::munmap(start, size); }

    char* at(std::uint64_t offset) const { return static_cast<char*>(start) + offset; }

    Descriptor descriptor{::memfd_create("graphtune-rehearsal", MFD_CLOEXEC)};
    std::size_t size;
    void* start = MAP_FAILED;
    std::atomic<std::size_t> pendingReads = 0;
    std::atomic<bool> failed = false;
};

namespace {

std::string binaryOf(cl_program program, cl_device_id device)
{
    const auto devices = infoList<cl_device_id>(cl().clGetProgramInfo, program, CL_PROGRAM_DEVICES);
    std::vector<std::string> binaries;
    for (const auto size : infoList<std::size_t>(cl().clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES))
        binaries.emplace_back(size, '\0');
    std::vector<char*> targets;
    std::ranges::transform(binaries, std::back_inserter(targets), [](auto& binary) { return binary.data(); });
    checkCl(cl().clGetProgramInfo(program, CL_PROGRAM_BINARIES, targets.size() * sizeof(char*),
                                  static_cast<void*>(targets.data()), nullptr),
            "give a program's binary");
    // PoCL lists the parent of a sub-device.
    return binaries.at(binaries.size() == 1 ? 0 : std::ranges::find(devices, device) - devices.begin());
}

/// Adds the programs to the stage, and returns their text, which follows the memory objects in the file.
std::string stagePrograms(StagePlan& plan)
{
    std::string text;
    const auto append = [&](const std::string& part) {
        text += part;
        return rehearsal::Extent{plan.bytes + text.size() - part.size(), part.size()};
    };
    for (auto* program : plan.programs) {
        const auto source = infoText(cl().clGetProgramInfo, program, CL_PROGRAM_SOURCE);
        plan.stage.programs.push_back(
            {source.empty(), append(source.empty() ? binaryOf(program, plan.device) : source),
             append(infoText(cl().clGetProgramBuildInfo, program, plan.device, CL_PROGRAM_BUILD_OPTIONS))});
    }
    return text;
}

Retained<cl_event> readInto(char* target, cl_mem memory, const rehearsal::Memory& copy, cl_command_queue queue,
                            std::span<const cl_event> waitList)
{
    const auto bytes = copy.content.bytes;
    const auto* awaited = waitList.empty() ? nullptr : waitList.data();
    const auto flags = infoValue<cl_mem_flags>(cl().clGetMemObjectInfo, memory, CL_MEM_FLAGS);
    cl_event event = nullptr;
    if (!copy.image && (flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY)) == 0) {
        checkCl(cl().clEnqueueReadBuffer(queue, memory, CL_FALSE, 0, bytes, target, waitList.size(), awaited, &event),
                "copy a buffer");
        return Retained<cl_event>(event);
    }
    cl_int status = CL_SUCCESS;
    const Retained<cl_mem> readable(
        cl().clCreateBuffer(infoValue<cl_context>(cl().clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT),
                            CL_MEM_READ_WRITE, bytes, nullptr, &status));
    checkCl(status, "allocate a copy");
    const std::array<std::size_t, 3> origin{};
    checkCl(copy.image ? cl().clEnqueueCopyImageToBuffer(queue, memory, readable.get(), origin.data(),
                                                         copy.image->region.data(), 0, waitList.size(), awaited, &event)
                       : cl().clEnqueueCopyBuffer(queue, memory, readable.get(), 0, 0, bytes, waitList.size(), awaited,
                                                  &event),
            "copy a memory object");
    const Retained<cl_event> copied(event);
    return readInto(target, readable.get(), {0, copy.content, {}, {}}, queue, {&event, 1});
}

void CL_CALLBACK endRead(cl_event /*event*/, cl_int status, void* data)
{
    const std::unique_ptr<std::shared_ptr<Snapshot::File>> file(static_cast<std::shared_ptr<Snapshot::File>*>(data));
    if (status != CL_COMPLETE)
        (*file)->failed = true;
    --(*file)->pendingReads;
}

} // namespace

Snapshot::Snapshot(StagePlan plan, cl_command_queue queue, std::span<const cl_event> waitList,
                   std::vector<Retained<cl_event>>& reads)
{
    const auto programs = stagePrograms(plan);
    m_stage = std::move(plan.stage);
    m_file = std::make_shared<File>(plan.bytes + programs.size());
    std::ranges::copy(programs, m_file->at(plan.bytes));
    for (std::size_t position = 0; position < plan.memories.size(); ++position) {
        const auto& copy = m_stage.memories[position];
        if (copy.parent)
            continue;
        reads.push_back(readInto(m_file->at(copy.content.offset), plan.memories[position], copy, queue, waitList));
        ++m_file->pendingReads;
        // If no callback can be set, the file has to stay for good, since the read will still write to it.
        checkCl(cl().clSetEventCallback(reads.back().get(), CL_COMPLETE, endRead, new std::shared_ptr(m_file)),
                "follow a copy");
    }
    cl().clFlush(queue);
}

bool Snapshot::waitFor(std::chrono::milliseconds patience) const
{
    const auto deadline = std::chrono::steady_clock::now() + patience;
    while (m_file->pendingReads > 0) {
        if (std::chrono::steady_clock::now() >= deadline)
            return false;
        std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
    if (m_file->failed)
        throw Error("The driver could not copy the buffer's memory objects.");
    return true;
}

int Snapshot::descriptor() const
{
    return m_file->descriptor.get();
}

} // namespace graphtune
