#include "core/agent/exec/observed_calls.h"

#include "core/agent/exec/exec_graph.h"
#include "core/agent/graph_work.h"

namespace graphtune {
namespace {

void noteSharing(const CallWords& /*call*/)
{
    auto* agent = processFacts.sharesMemory.exchange(true) ? nullptr : Agent::ifConnected();
    if (!agent)
        return;
    const GraphWork work;
    for (const auto& watched : agent->graphs())
        if (const auto graph = std::dynamic_pointer_cast<ExecGraph>(watched))
            graph->followSharing();
}

/// CUmemAccessDesc, and HIP's twin.
struct AccessGrant {
    int locationType;
    int location;
    int flags;
};

/// An allocator that maps its own memory grants access too, but always to the same device.
void noteAccess(const CallWords& call)
{
    constexpr int deviceLocation = 1;
    constexpr int none = -1;
    static std::atomic<int> onlyDevice = none;
    for (const auto& grant : std::span(reinterpret_cast<const AccessGrant*>(call[2]), call[3]))
        if (int first = none; grant.locationType == deviceLocation && grant.flags != 0 &&
                              !onlyDevice.compare_exchange_strong(first, grant.location) && first != grant.location)
            noteSharing(call);
}

void noteUserObject(const CallWords& /*call*/)
{
    processFacts.usesUserObjects = true;
}

void noteGreenContext(const CallWords& /*call*/)
{
    processFacts.usesGreenContexts = true;
}

void noteUnload(const CallWords& /*call*/)
{
    const std::lock_guard lock(processFacts.unloadMutex);
    ++processFacts.unloads;
}

constexpr Wrapper sharing = Observer<noteSharing>::wrap<48>;
constexpr Wrapper unloading = Observer<noteUnload, Notice::Before>::wrap<>;

constexpr auto observedCalls = std::to_array<std::pair<std::string_view, Wrapper>>({
    {"CtxEnablePeerAccess", sharing},
    {"DeviceEnablePeerAccess", sharing},
    {"IpcGetMemHandle", sharing},
    {"IpcOpenMemHandle", sharing},
    {"MemExportToShareableHandle", sharing},
    {"MemImportFromShareableHandle", sharing},
    {"MemGetHandleForAddressRange", sharing},
    {"MemPoolExportToShareableHandle", sharing},
    {"MemPoolImportFromShareableHandle", sharing},
    {"MemPoolSetAccess", sharing},
    {"MulticastCreate", sharing},
    {"MulticastAddDevice", sharing},
    {"ImportExternalMemory", sharing},
    {"MemSetAccess", Observer<noteAccess>::wrap<>},
    {"GraphRetainUserObject", Observer<noteUserObject>::wrap<>},
    {"GreenCtxCreate", Observer<noteGreenContext>::wrap<>},
    {"ModuleUnload", unloading},
    {"LibraryUnload", unloading},
});

} // namespace

Wrapper observerOf(std::string_view symbol)
{
    symbol.remove_prefix(std::min<std::size_t>(symbol.size(), symbol.starts_with("hip") ? 3 : 2));
    const auto name = symbol.substr(0, symbol.find('_'));
    const auto* found = std::ranges::find_if(observedCalls, [&](const auto& call) { return call.first == name; });
    return found == observedCalls.end() ? nullptr : found->second;
}

} // namespace graphtune
