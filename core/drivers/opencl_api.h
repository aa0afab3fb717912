#pragma once

#include "core/base/error.h"

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

namespace graphtune {

/// The core functions: from the loader, or in a layer, from whatever comes next.
using OpenClApi = cl_icd_dispatch;

/// Loads the functions that our own programs call, from this loader or else the system's. Throws Error.
OpenClApi openOpenCl(const std::string& loader = "libOpenCL.so.1");

/// Throws Error that names `action` and the driver's error.
void checkCl(cl_int status, std::string_view action);

/// Calls one of the clGet…Info functions. A failure gives an empty result.
template <typename T>
std::vector<T> infoList(auto query, auto... subject)
{
    std::size_t size = 0;
    if (query(subject..., 0, nullptr, &size) != CL_SUCCESS)
        return {};
    std::vector<T> values(size / sizeof(T)); // NOLINT(bugprone-sizeof-expression): handles are pointers.
    if (values.empty() || query(subject..., size, static_cast<void*>(values.data()), nullptr) != CL_SUCCESS)
        return {};
    return values;
}

template <typename T>
T infoValue(auto query, auto... subject)
{
    T value{};
    // NOLINTNEXTLINE(bugprone-sizeof-expression): handles are pointers.
    return query(subject..., sizeof(T), static_cast<void*>(&value), nullptr) == CL_SUCCESS ? value : T{};
}

std::string infoText(auto query, auto... subject)
{
    const auto text = infoList<char>(query, subject...);
    return {text.begin(), std::find(text.begin(), text.end(), '\0')};
}

template <typename T>
const T* orNull(const std::vector<T>& values)
{
    return values.empty() ? nullptr : values.data();
}

std::vector<cl_device_id> devicesOf(const OpenClApi& cl, cl_platform_id platform);
std::vector<cl_device_id> allDevices(const OpenClApi& cl);
/// Throws Error.
cl_device_id findDevice(const OpenClApi& cl, const std::string& platformName, const std::string& deviceName);
cl_platform_id platformOf(const OpenClApi& cl, cl_device_id device);

/// Zero if the device lacks the extension.
cl_version extensionVersion(const OpenClApi& cl, cl_device_id device, std::string_view extension);

/// A context, a queue and a built program on one device, for our own short-lived programs. Throws Error.
struct OpenClProgram {
    OpenClProgram(const OpenClApi& api, cl_device_id device, const std::string& source,
                  cl_command_queue_properties queueProperties = 0, const std::string& buildOptions = {});

    cl_mem buffer(std::size_t bytes) const;
    cl_kernel kernel(const char* name, std::span<const cl_mem> arguments) const;
    void read(cl_mem buffer, std::span<std::uint32_t> values) const;

    const OpenClApi& cl;
    cl_context context = nullptr;
    cl_command_queue queue = nullptr;
    cl_program program = nullptr;
};

} // namespace graphtune
