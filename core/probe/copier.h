#pragma once

#include "core/model/topology/topology.h"

namespace graphtune {

/// A runtime's copies, as far as measuring links needs them. Its memory lasts as long as the process.
class Copier {
public:
    static constexpr int host = -1;

    struct Buffer {
        void* handle = nullptr;
        int device = host;
    };

    virtual ~Copier() = default;

    /// On the host, the handle is an address.
    virtual void* allocate(int device, std::size_t bytes) = 0;
    /// Starts a copy. Copies into and out of one device must be able to overlap.
    virtual void copy(Buffer to, Buffer from, std::size_t bytes) = 0;
    virtual void finish(int device) = 0;
    /// Lets `device` reach `peer`'s memory, or takes that back.
    virtual void setPeerAccess(int /*device*/, int /*peer*/, bool /*enabled*/) {}
};

/// Times copies of every visible GPU with the host and with each other, and checks the bytes that arrive. The GPUs
/// are in the runtime's order, with P2P access filled in. It prints its progress for the host.
void measureLinks(Copier& copier, Topology& topology);

} // namespace graphtune
