#pragma once

#include "core/base/error.h"

#include <dlfcn.h>

#include <vector>

namespace graphtune {

/// A library that stays loaded for the rest of the process.
class Library {
public:
    /// The first of the names that loads, if any.
    explicit Library(const std::vector<std::string>& names, int flags = 0)
    {
        for (const auto& name : names)
            m_handle = m_handle ? m_handle : ::dlopen(name.c_str(), RTLD_NOW | flags);
    }

    explicit operator bool() const { return m_handle != nullptr; }
    void* handle() const { return m_handle; }
    bool has(const char* name) const { return ::dlsym(m_handle, name) != nullptr; }

    /// Throws Error if the library lacks it.
    template <typename Function>
    Function* get(const char* name) const
    {
        void* address = ::dlsym(m_handle, name);
        if (!address)
            throw Error("The driver has no {}.", name);
        return reinterpret_cast<Function*>(address);
    }

private:
    void* m_handle = nullptr;
};

/// A function that the driver lacks becomes one that answers "not supported", which is 801 in CUDA and in HIP.
template <typename Result, typename... Args>
void bindOrRefuse(Result (*&function)(Args...), void* address)
{
    constexpr int notSupported = 801;
    function = address ? reinterpret_cast<Result (*)(Args...)>(address)
                       : +[](Args...) { return static_cast<Result>(notSupported); };
}

/// A function that a header declares, taken from a Library.
#define GRAPHTUNE_FROM(library, name) (library).get<decltype(name)>(#name)

} // namespace graphtune
