#include "core/agent/exec/tracer.h"

#include "core/agent/agent.h"
#include "core/agent/graph_work.h"
#include "core/agent/guard.h"

#include <utility>

namespace graphtune {

Tracer::Trace::~Trace()
{
    guarded([&] { m_tracer.stop(); });
    m_tracer.m_on = false;
}

WorkTraced Tracer::Trace::finish()
{
    guarded([&] { m_tracer.flush(); });
    const std::lock_guard lock(m_tracer.m_mutex);
    m_tracer.m_correlation.reset();
    return std::exchange(m_tracer.m_traced, {});
}

std::unique_ptr<Tracer::Trace> Tracer::begin()
{
    if (m_on)
        return nullptr;
    const auto pause = GraphWork::tryToPause();
    if (!pause || m_on.exchange(true))
        return nullptr;
    auto trace = std::make_unique<Trace>(*this);
    start();
    static std::once_flag loaded;
    std::call_once(loaded, Agent::finishFirstAtExit);
    const std::lock_guard lock(m_mutex);
    m_launcher = std::this_thread::get_id();
    m_correlation.reset();
    m_traced = {};
    m_names.clear();
    return trace;
}

void Tracer::noteLaunch(std::uint64_t correlation)
{
    const std::lock_guard lock(m_mutex);
    if (m_launcher == std::this_thread::get_id()) {
        m_correlation = correlation;
        m_launcher = {};
    }
}

void Tracer::noteWork(std::uint64_t correlation, const char* name, TracedWork work)
{
    const std::lock_guard lock(m_mutex);
    if (correlation != m_correlation || m_traced.work.size() >= maxGraphNodes)
        return;
    guarded([&] {
        const auto [entry, isNew] = m_names.try_emplace(name ? name : "", m_traced.names.size());
        if (isNew)
            m_traced.names.push_back(entry->first);
        work.name = entry->second;
        m_traced.work.push_back(work);
    });
}

} // namespace graphtune
