// The two ways into the hooks besides cuGetProcAddress: dlsym, and the symbols of programs linked with -lcuda.
// cuda.h is left out on purpose, because it renames the functions that are defined here.

#include "core/agent/cuda/hooks.h"
#include "core/agent/cuda/loader.h"
#include "core/agent/guard.h"

#include <dlfcn.h>

#include <atomic>
#include <cstdint>

namespace graphtune {

namespace {

using Dlsym = void* (*)(void*, const char*);
using Word = std::uintptr_t;

Dlsym libcDlsym()
{
    static constinit std::atomic<void*> function = nullptr;
    for (const char* version : {"GLIBC_2.34", "GLIBC_2.2.5", "GLIBC_2.17"})
        if (!function)
            function = ::dlvsym(RTLD_NEXT, "dlsym", version);
    return reinterpret_cast<Dlsym>(function.load());
}

bool isOurs(void* address)
{
    Dl_info found{};
    Dl_info own{};
    return ::dladdr(address, &found) != 0 && ::dladdr(reinterpret_cast<void*>(&isOurs), &own) != 0 &&
           found.dli_fbase == own.dli_fbase;
}

void* driverSymbol(const char* name)
{
    void* library = driverLibrary();
    return library ? realDlsym(library, name) : nullptr;
}

void* hookedDlsym(void* library, const char* name)
{
    void* found = realDlsym(library, name);
    if (!found)
        return nullptr;
    // Our exported symbols must not make it look as if a driver were loaded.
    if (isOurs(found))
        return driverSymbol(name) ? found : realDlsym(RTLD_NEXT, name);
    // Another interposer's function reaches our hooks by itself, when it calls the driver.
    const bool isDrivers = found == driverSymbol(name);
    ::dlerror();
    return isDrivers ? hookForSymbol(name, found) : found;
}

/// All of the hooked functions take at most six integers or pointers, which travel in registers.
int forward(std::atomic<void*>& hook, const char* name, Word a, Word b, Word c, Word d, Word e, Word f)
{
    if (!hook) {
        constexpr int notFound = 500;
        void* real = driverSymbol(name);
        if (!real)
            return notFound;
        hook = hookForSymbol(name, real);
    }
    return reinterpret_cast<int (*)(Word, Word, Word, Word, Word, Word)>(hook.load())(a, b, c, d, e, f);
}

} // namespace

void* driverLibrary()
{
    static std::atomic<void*> library = nullptr;
    // By soname, which also finds a driver that was loaded with RTLD_LOCAL or by its path.
    if (!library)
        library = ::dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    return library;
}

void* realDlsym(void* library, const char* name)
{
    // Volatile keeps this from becoming a tail call, which would make RTLD_NEXT relative to the program.
    void* volatile found = libcDlsym()(library, name);
    return found;
}

extern "C" __attribute__((used, visibility("hidden"))) Dlsym chooseDlsym(void* library, const char* name)
{
    return library != RTLD_NEXT && name && isHookedSymbol(name) ? hookedDlsym : libcDlsym();
}

// dlsym finds its caller by the return address, so ours has to jump to it rather than call it.
#if defined(__x86_64__)
asm(R"(
    .pushsection .text
    .globl dlsym
    .type dlsym, @function
dlsym:
    .cfi_startproc
    endbr64
    sub $24, %rsp
    .cfi_adjust_cfa_offset 24
    mov %rdi, (%rsp)
    mov %rsi, 8(%rsp)
    call chooseDlsym
    mov (%rsp), %rdi
    mov 8(%rsp), %rsi
    add $24, %rsp
    .cfi_adjust_cfa_offset -24
    jmp *%rax
    .cfi_endproc
    .size dlsym, . - dlsym
    .popsection
)");
#elif defined(__aarch64__)
asm(R"(
    .pushsection .text
    .balign 4
    .globl dlsym
    .type dlsym, %function
dlsym:
    hint 34
    stp x29, x30, [sp, -32]!
    stp x0, x1, [sp, 16]
    bl chooseDlsym
    mov x16, x0
    ldp x0, x1, [sp, 16]
    ldp x29, x30, [sp], 32
    br x16
    .size dlsym, . - dlsym
    .popsection
)");
#else
#error "The CUDA backend needs x86-64 or arm64."
#endif

#define ENTRY(name)                                                                                                    \
    GRAPHTUNE_EXPORT int name(Word a, Word b, Word c, Word d, Word e, Word f)                                          \
    {                                                                                                                  \
        static constinit std::atomic<void*> hook = nullptr;                                                            \
        return forward(hook, #name, a, b, c, d, e, f);                                                                 \
    }

ENTRY(cuGetProcAddress)
ENTRY(cuGetProcAddress_v2)
ENTRY(cuGraphInstantiate)
ENTRY(cuGraphInstantiate_v2)
ENTRY(cuGraphInstantiateWithFlags)
ENTRY(cuGraphInstantiateWithParams)
ENTRY(cuGraphInstantiateWithParams_ptsz)
ENTRY(cuGraphLaunch)
ENTRY(cuGraphLaunch_ptsz)
ENTRY(cuGraphExecDestroy)
ENTRY(cuGraphAddNode)
ENTRY(cuGraphAddNode_v2)
ENTRY(cuCtxDestroy)
ENTRY(cuCtxDestroy_v2)
ENTRY(cuDevicePrimaryCtxReset)
ENTRY(cuDevicePrimaryCtxReset_v2)
ENTRY(cuDevicePrimaryCtxRelease)
ENTRY(cuDevicePrimaryCtxRelease_v2)
ENTRY(cuGraphExecUpdate)
ENTRY(cuGraphExecUpdate_v2)
ENTRY(cuGraphNodeSetEnabled)
ENTRY(cuGraphExecNodeSetParams)
ENTRY(cuGraphExecKernelNodeSetParams)
ENTRY(cuGraphExecKernelNodeSetParams_v2)
ENTRY(cuGraphExecMemcpyNodeSetParams)
ENTRY(cuGraphExecMemsetNodeSetParams)
ENTRY(cuGraphExecHostNodeSetParams)
ENTRY(cuGraphExecChildGraphNodeSetParams)
ENTRY(cuGraphExecBatchMemOpNodeSetParams)
ENTRY(cuGraphExecEventRecordNodeSetEvent)
ENTRY(cuGraphExecEventWaitNodeSetEvent)
ENTRY(cuGraphExecExternalSemaphoresSignalNodeSetParams)
ENTRY(cuGraphExecExternalSemaphoresWaitNodeSetParams)

} // namespace graphtune
