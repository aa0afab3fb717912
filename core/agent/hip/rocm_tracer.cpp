// Through libroctracer64 4.1, which ROCm 5.3 to 7 ship. It has no package apart from ROCm, so it is declared here.

#include "core/agent/exec/tracer.h"
#include "core/agent/guard.h"
#include "core/agent/hip/driver.h"
#include "core/drivers/hip_api.h"
#include "core/drivers/library.h"

#include <utility>

namespace graphtune {
namespace {

class RocmTracer final : public Tracer {
    static constexpr std::uint32_t workDomain = 2;
    static constexpr std::uint32_t callDomain = 3;
    static constexpr std::uint32_t dispatch = 0;

    /// activity_record_t.
    struct Activity {
        std::uint32_t domain;
        std::uint32_t kind;
        std::uint32_t operation;
        std::uint64_t correlation;
        std::uint64_t start;
        std::uint64_t end;
        int device;
        std::uint64_t queue;
        const char* kernel;
    };

    /// roctracer_properties_t.
    struct Pool {
        std::uint32_t mode = 0;
        std::size_t bytes = 1 << 20;
        std::array<void*, 2> allocator{};
        void (*onFull)(const char* begin, const char* end, void* self);
        void* self;
    };

    template <typename... Args>
    bool call(const char* name, Args... arguments) const
    {
        return m_library->get<int(Args...)>(name)(arguments...) == 0;
    }

    void start() override
    {
        if (!m_library)
            m_library.emplace(hip::libraryNames("libroctracer64", {4}));
        if (!*m_library)
            throw Error("The ROCm tracer, libroctracer64.so.4, is not installed.");
        if (m_library->get<void*(void*)>("roctracer_default_pool_expl")(nullptr))
            throw Error("Another profiler holds the ROCm tracer, so Graphtune has left it alone.");
        const Pool pool{.onFull = onBuffer, .self = this};
        const bool started = m_pool || call("roctracer_open_pool_expl", &pool, &m_pool);
        for (const char* name : {"hipGraphLaunch", "hipGraphLaunch_spt"})
            if (std::uint32_t code = 0; started && call("roctracer_op_code", callDomain, name, &code, nullptr) &&
                                        call("roctracer_enable_op_callback", callDomain, code, onCall, this))
                m_calls.push_back(code);
        if (m_calls.empty() || !call("roctracer_enable_domain_activity_expl", workDomain, m_pool))
            throw Error("The ROCm tracer refused to record kernels.");
    }

    void stop() override
    {
        if (m_calls.empty())
            return;
        call("roctracer_disable_domain_activity", workDomain);
        for (const auto code : std::exchange(m_calls, {}))
            call("roctracer_disable_op_callback", callDomain, code);
        flush();
    }

    void flush() override { call("roctracer_flush_activity_expl", m_pool); }

    /// The call's data starts with its correlation id.
    static void onCall(std::uint32_t /*domain*/, std::uint32_t /*call*/, const void* data, void* self)
    {
        static_cast<RocmTracer*>(self)->noteLaunch(*static_cast<const std::uint64_t*>(data));
    }

    // HIP runs copies and fills as kernels of its own, under other names, so only kernels are taken.
    static void onBuffer(const char* begin, const char* end, void* self)
    {
        for (const auto& work :
             std::span(reinterpret_cast<const Activity*>(begin), reinterpret_cast<const Activity*>(end)))
            if (work.domain == workDomain && work.operation == dispatch && work.kernel && work.end >= work.start)
                static_cast<RocmTracer*>(self)->noteWork(work.correlation, work.kernel,
                                                         {NodeKind::Kernel, 0, work.start, work.end - work.start,
                                                          static_cast<std::uint32_t>(work.queue), 0});
    }

    std::optional<Library> m_library;
    void* m_pool = nullptr;
    std::vector<std::uint32_t> m_calls;
};

} // namespace

Tracer& rocmTracer()
{
    return immortal<RocmTracer>();
}

} // namespace graphtune
