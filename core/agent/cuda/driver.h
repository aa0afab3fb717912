#pragma once

#include "core/drivers/cuda_api.h"

#include <atomic>
#include <memory>

namespace graphtune {

/// Only for use once the program has called the driver.
const CudaApi& cuda();

/// Makes our calls harmless to the thread: they cannot break a stream capture, and its context is put back.
class DriverScope {
public:
    explicit DriverScope(CUcontext context = nullptr);
    DriverScope(const DriverScope&) = delete;
    DriverScope& operator=(const DriverScope&) = delete;
    ~DriverScope();

private:
    CUstreamCaptureMode m_mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    bool m_relaxed;
    bool m_pushed;
};

/// The context that our objects for one graph live in. Once the program destroys it, they must not be touched.
struct Residence {
    std::atomic<CUcontext> context = nullptr;
    std::atomic<CUdevice> device = 0;
    std::atomic<bool> alive = true;
};

/// Destroys a driver object, unless its context has already taken it along.
struct DriverDeleter {
    std::shared_ptr<const Residence> residence;

    void operator()(CUgraph graph) const;
    void operator()(CUgraphExec exec) const;
    void operator()(CUevent event) const;
};

template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, DriverDeleter>;

} // namespace graphtune
