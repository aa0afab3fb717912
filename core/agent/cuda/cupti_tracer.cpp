#include "core/agent/cuda/driver.h"
#include "core/agent/exec/tracer.h"
#include "core/agent/guard.h"
#include "core/drivers/cupti_api.h"

#include <utility>

namespace graphtune {
namespace {

class CuptiTracer final : public Tracer {
    static constexpr std::array kinds{CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                                      CUPTI_ACTIVITY_KIND_MEMSET};

    void start() override
    {
        const auto require = [](CUptiResult result) {
            if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
                throw Error("Another profiler holds CUPTI, so Graphtune has left it alone.");
            if (result != CUPTI_SUCCESS)
                throw Error("CUPTI refused to record kernels (error {}).", static_cast<int>(result));
        };
        // Subscribing comes first: it is what fails under another profiler, before we have disturbed that.
        CUpti_SubscriberHandle subscriber = nullptr;
        require(CUPTI(cuptiSubscribe)(&subscriber, onCall, this));
        m_subscriber = subscriber;
        m_hasEnough = false;
        for (const auto call : {CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch, CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch_ptsz})
            require(CUPTI(cuptiEnableCallback)(1, m_subscriber, CUPTI_CB_DOMAIN_DRIVER_API, call));
        require(CUPTI(cuptiActivityRegisterCallbacks)(onBufferWanted, onBuffer));
        for (const auto kind : kinds)
            require(CUPTI(cuptiActivityEnable)(kind));
    }

    void stop() override
    {
        if (!m_subscriber)
            return;
        for (const auto kind : kinds)
            CUPTI(cuptiActivityDisable)(kind);
        // Buffers of ours must not reach the next profiler's callback.
        flush();
        CUPTI(cuptiUnsubscribe)(std::exchange(m_subscriber, nullptr));
    }

    void flush() override
    {
        // While later launches run, a flush asks for a new buffer, which would swallow the next profiler's records.
        m_hasEnough = true;
        CUPTI(cuptiActivityFlushAll)(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    }

    static void CUPTIAPI onCall(void* self, CUpti_CallbackDomain domain, CUpti_CallbackId /*call*/, const void* data)
    {
        if (domain == CUPTI_CB_DOMAIN_DRIVER_API)
            static_cast<CuptiTracer*>(self)->noteLaunch(static_cast<const CUpti_CallbackData*>(data)->correlationId);
    }

    template <typename Activity>
    void note(const CUpti_Activity* record, NodeKind kind)
    {
        const auto& work = *reinterpret_cast<const Activity*>(record);
        const char* name = nullptr;
        if constexpr (requires { work.name; })
            name = work.name;
        // The upper half of the id is the exec's.
        if (work.start != 0 && work.end >= work.start)
            noteWork(work.correlationId, name,
                     {kind, 0, work.start, work.end - work.start, work.streamId, (work.graphNodeId & UINT32_MAX) + 1});
    }

    static void CUPTIAPI onBufferWanted(std::uint8_t** buffer, std::size_t* size, std::size_t* maxRecords)
    {
        *buffer = nullptr;
        *size = *maxRecords = 0;
        if (!immortal<CuptiTracer>().m_hasEnough)
            provideCuptiBuffer(buffer, size, maxRecords);
    }

    static void CUPTIAPI onBuffer(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer,
                                  std::size_t /*size*/, std::size_t filled)
    {
        guarded([&] {
            auto& self = immortal<CuptiTracer>();
            const auto next = CUPTI(cuptiActivityGetNextRecord);
            for (CUpti_Activity* record = nullptr; next(buffer, filled, &record) == CUPTI_SUCCESS;) {
                if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
                    self.note<KernelRecord>(record, NodeKind::Kernel);
                else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY)
                    self.note<CUpti_ActivityMemcpy5>(record, NodeKind::Memcpy);
                else if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET)
                    self.note<CUpti_ActivityMemset4>(record, NodeKind::Memset);
            }
        });
        std::free(buffer);
    }

    CUpti_SubscriberHandle m_subscriber = nullptr;
    std::atomic<bool> m_hasEnough = false;
};

} // namespace

Tracer& cuptiTracer()
{
    return immortal<CuptiTracer>();
}

} // namespace graphtune
