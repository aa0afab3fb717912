// Loaded into Python, this notes through CUPTI which thread launches or frees, and whether it holds the GIL meanwhile.

#include "core/drivers/library.h"

#include <cupti.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <array>
#include <map>
#include <mutex>

using namespace graphtune;

namespace {

std::mutex mutex;
std::map<std::string, int> seen;
int (*holdsGil)() = nullptr;
void* (*pythonThreadState)() = nullptr;

void observe(void*, CUpti_CallbackDomain, CUpti_CallbackId, const void* data)
{
    const auto& call = *static_cast<const CUpti_CallbackData*>(data);
    const std::string_view name = call.functionName;
    if (call.callbackSite != CUPTI_API_ENTER ||
        !(name.contains("Launch") || name.contains("Free") || name.contains("Unmap")))
        return;
    std::array<char, 16> thread{};
    ::prctl(PR_GET_NAME, thread.data());
    const auto* gil = !pythonThreadState() ? "no Python state" : holdsGil() != 0 ? "with the GIL" : "without the GIL";
    const std::scoped_lock lock(mutex);
    ++seen[fmt::format("{} on thread {} ({})", name, ::gettid() == ::getpid() ? "main" : thread.data(), gil)];
}

} // namespace

#pragma GCC visibility push(default)
extern "C" {

/// Returns why it cannot, or null.
const char* startObserving()
try {
    holdsGil = reinterpret_cast<int (*)()>(::dlsym(RTLD_DEFAULT, "PyGILState_Check"));
    pythonThreadState = reinterpret_cast<void* (*)()>(::dlsym(RTLD_DEFAULT, "PyGILState_GetThisThreadState"));
    if (!holdsGil || !pythonThreadState)
        return "This Python does not export its C interface.";
    const Library cupti({"libcupti.so.13", "libcupti.so.12"});
    CUpti_SubscriberHandle subscriber = nullptr;
    if (!cupti || GRAPHTUNE_FROM(cupti, cuptiSubscribe)(&subscriber, observe, nullptr) != CUPTI_SUCCESS)
        return "CUPTI is missing, or takes no subscriber.";
    for (const auto domain : {CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_CB_DOMAIN_RUNTIME_API})
        if (GRAPHTUNE_FROM(cupti, cuptiEnableDomain)(1, subscriber, domain) != CUPTI_SUCCESS)
            return "CUPTI reports no calls.";
    return nullptr;
} catch (const Error&) {
    return "CUPTI has no callbacks.";
}

/// The calls since the last time. The text lasts until the next.
const char* takeObservations()
{
    static std::string text;
    const std::scoped_lock lock(mutex);
    text.clear();
    for (const auto& [call, count] : seen)
        text += fmt::format("{}{} × {}", text.empty() ? "" : "; ", count, call);
    seen.clear();
    return text.c_str();
}

} // extern "C"
#pragma GCC visibility pop
