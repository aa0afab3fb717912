#include "core/drivers/opencl_api.h"

#include "core/base/text.h"
#include "core/drivers/library.h"

namespace graphtune {

OpenClApi openOpenCl(const std::string& loader)
{
    const Library library({loader, "libOpenCL.so.1"});
    if (!library)
        throw Error("No OpenCL loader is installed. On Debian and Ubuntu it is ocl-icd-libopencl1.");
    OpenClApi cl{};
#define BIND(name) cl.name = library.get<std::remove_pointer_t<decltype(cl.name)>>(#name)
    BIND(clGetPlatformIDs), BIND(clGetPlatformInfo), BIND(clGetDeviceIDs), BIND(clGetDeviceInfo);
    BIND(clGetExtensionFunctionAddressForPlatform), BIND(clCreateContext), BIND(clCreateCommandQueueWithProperties);
    BIND(clCreateProgramWithSource), BIND(clBuildProgram), BIND(clGetProgramBuildInfo), BIND(clCreateKernel);
    BIND(clSetKernelArg), BIND(clCreateBuffer), BIND(clEnqueueReadBuffer), BIND(clEnqueueWriteBuffer);
    BIND(clEnqueueFillBuffer), BIND(clFlush), BIND(clFinish), BIND(clCreateSubDevices), BIND(clCreateSubBuffer);
    BIND(clCreateImage), BIND(clCreateSampler), BIND(clCreateProgramWithBinary), BIND(clGetKernelArgInfo);
    BIND(clEnqueueNDRangeKernel), BIND(clEnqueueReadImage), BIND(clEnqueueWriteImage), BIND(clEnqueueFillImage);
    BIND(clEnqueueCopyBuffer), BIND(clEnqueueCopyBufferRect), BIND(clEnqueueCopyBufferToImage);
    BIND(clEnqueueCopyImage), BIND(clEnqueueCopyImageToBuffer), BIND(clGetEventProfilingInfo), BIND(clReleaseEvent);
#undef BIND
    return cl;
}

void checkCl(cl_int status, std::string_view action)
{
    if (status != CL_SUCCESS)
        throw Error("The driver could not {}: OpenCL error {}.", action, status);
}

std::vector<cl_device_id> devicesOf(const OpenClApi& cl, cl_platform_id platform)
{
    cl_uint count = 0;
    if (cl.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS)
        return {};
    std::vector<cl_device_id> devices(count);
    cl.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr);
    return devices;
}

std::vector<cl_device_id> allDevices(const OpenClApi& cl)
{
    cl_uint count = 0;
    if (cl.clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS)
        return {};
    std::vector<cl_platform_id> platforms(count);
    cl.clGetPlatformIDs(count, platforms.data(), nullptr);
    std::vector<cl_device_id> devices;
    for (auto* platform : platforms)
        std::ranges::copy(devicesOf(cl, platform), std::back_inserter(devices));
    return devices;
}

cl_device_id findDevice(const OpenClApi& cl, const std::string& platformName, const std::string& deviceName)
{
    for (auto* device : allDevices(cl))
        if (trimmed(infoText(cl.clGetDeviceInfo, device, CL_DEVICE_NAME)) == deviceName &&
            infoText(cl.clGetPlatformInfo, platformOf(cl, device), CL_PLATFORM_NAME) == platformName)
            return device;
    throw Error("{} is not visible to another process.", deviceName);
}

cl_platform_id platformOf(const OpenClApi& cl, cl_device_id device)
{
    return infoValue<cl_platform_id>(cl.clGetDeviceInfo, device, CL_DEVICE_PLATFORM);
}

cl_version extensionVersion(const OpenClApi& cl, cl_device_id device, std::string_view extension)
{
    for (const auto& entry : infoList<cl_name_version>(cl.clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS_WITH_VERSION))
        if (entry.name == extension)
            return entry.version;
    return 0;
}

OpenClProgram::OpenClProgram(const OpenClApi& api, cl_device_id device, const std::string& source,
                             cl_command_queue_properties queueProperties, const std::string& buildOptions)
    : cl(api)
{
    cl_int status = CL_SUCCESS;
    context = cl.clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status);
    checkCl(status, "create a context");
    const std::array<cl_queue_properties, 3> properties{CL_QUEUE_PROPERTIES, queueProperties, 0};
    queue = cl.clCreateCommandQueueWithProperties(context, device, properties.data(), &status);
    checkCl(status, "create a queue");
    const char* text = source.c_str();
    program = cl.clCreateProgramWithSource(context, 1, &text, nullptr, &status);
    checkCl(status, "create a program");
    if (cl.clBuildProgram(program, 1, &device, buildOptions.c_str(), nullptr, nullptr) != CL_SUCCESS)
        throw Error("The driver could not build the kernels: {}",
                    infoText(cl.clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG));
}

cl_mem OpenClProgram::buffer(std::size_t bytes) const
{
    cl_int status = CL_SUCCESS;
    auto* memory = cl.clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, nullptr, &status);
    checkCl(status, "allocate a buffer");
    const cl_uchar zero = 0;
    checkCl(cl.clEnqueueFillBuffer(queue, memory, &zero, 1, 0, bytes, 0, nullptr, nullptr), "clear a buffer");
    checkCl(cl.clFinish(queue), "clear a buffer");
    return memory;
}

cl_kernel OpenClProgram::kernel(const char* name, std::span<const cl_mem> arguments) const
{
    cl_int status = CL_SUCCESS;
    auto* created = cl.clCreateKernel(program, name, &status);
    checkCl(status, "create a kernel");
    for (cl_uint index = 0; index < arguments.size(); ++index)
        checkCl(cl.clSetKernelArg(created, index, sizeof(void*), static_cast<const void*>(&arguments[index])),
                "set an argument");
    return created;
}

void OpenClProgram::read(cl_mem buffer, std::span<std::uint32_t> values) const
{
    checkCl(cl.clFinish(queue), "finish the queue");
    checkCl(cl.clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, values.size_bytes(), values.data(), 0, nullptr, nullptr),
            "read a buffer");
}

} // namespace graphtune
