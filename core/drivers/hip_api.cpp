#include "core/drivers/hip_api.h"

#include "core/base/text.h"
#include "core/drivers/library.h"

namespace graphtune::hip {

std::vector<std::string> libraryNames(std::string_view stem, std::initializer_list<int> versions)
{
    const auto own = environmentValue("ROCM_PATH");
    std::vector<std::string> names;
    for (const auto& folder : {std::string(), (own.empty() ? "/opt/rocm" : own) + "/lib/"})
        for (const int version : versions)
            names.push_back(fmt::format("{}{}.so.{}", folder, stem, version));
    return names;
}

Api::Api(void* library, Resolver resolve)
{
#define GRAPHTUNE_BIND_HIP(name, ...) bindOrRefuse(name, resolve(library, #name));
    GRAPHTUNE_HIP_FUNCTIONS(GRAPHTUNE_BIND_HIP)
#define GRAPHTUNE_FIND(name)                                                                                           \
    name = reinterpret_cast<decltype(name)>(resolve(library, #name)) // NOLINT(bugprone-macro-parentheses)
    GRAPHTUNE_FIND(hipGetErrorName);
    GRAPHTUNE_FIND(hipKernelNameRef);
    GRAPHTUNE_FIND(hipKernelNameRefByPtr);
    GRAPHTUNE_FIND(hipGetStreamDeviceId);
}

Api Api::open()
{
    const Library library(libraryNames("libamdhip64", {7, 6, 5}));
    if (!library)
        throw Error("No HIP runtime is installed.");
    const Api api(library.handle(), ::dlsym);
    if (int devices = 0; api.hipGetDeviceCount(&devices) != 0 || devices == 0)
        throw Error("HIP finds no GPU.");
    return api;
}

std::string Api::errorName(Status status) const
{
    return fmt::format("{} ({})", hipGetErrorName ? hipGetErrorName(status) : "error", status);
}

void Api::check(Status status, std::string_view action) const
{
    if (status != 0)
        throw Error("HIP could not {}: {}.", action, errorName(status));
}

std::string Api::deviceName(int device) const
{
    std::array<char, 256> name{};
    hipDeviceGetName(name.data(), name.size() - 1, device);
    return name.data();
}

int Api::version() const
{
    constexpr int perMinor = 100'000;
    int full = 0;
    hipRuntimeGetVersion(&full);
    return full / perMinor;
}

std::string Api::compile(const std::string& source, const std::vector<const char*>& options) const
{
    // Before ROCm 5.3 the compiler is part of the runtime.
    auto names = libraryNames("libhiprtc", {version() / 100});
    std::ranges::copy(libraryNames("libamdhip64", {version() / 100}), std::back_inserter(names));
    const Library compiler(names);
    const auto call = [&]<typename... Args>(const char* name, Args... arguments) {
        return compiler.get<int(Args...)>(name)(arguments...) == 0;
    };
    void* program = nullptr;
    const auto fetch = [&](const char* sizeQuery, const char* query) {
        std::size_t size = 0;
        std::string bytes(call(sizeQuery, program, &size) ? size : 0, '\0');
        return call(query, program, bytes.data()) ? bytes : std::string();
    };
    if (!call("hiprtcCreateProgram", &program, source.c_str(), "kernels.hip", 0, nullptr, nullptr) ||
        !call("hiprtcCompileProgram", program, static_cast<int>(options.size()), options.data()))
        throw Error("hipRTC could not compile the kernels. {}",
                    program ? fetch("hiprtcGetProgramLogSize", "hiprtcGetProgramLog").c_str() : "");
    auto code = fetch("hiprtcGetCodeSize", "hiprtcGetCode");
    call("hiprtcDestroyProgram", &program);
    return code;
}

} // namespace graphtune::hip
