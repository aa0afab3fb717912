#pragma once

#include "core/drivers/cuda_api.h"
#include "core/model/attribute.h"

namespace graphtune {

/// An attribute in the driver's form. A window starts at `windowBase` plus its offset.
CUlaunchAttribute toDriver(Attribute attribute, const Value& value, CUdeviceptr windowBase = 0);

/// Empty if the driver does not answer for this attribute.
std::optional<Value> readAttribute(const CudaApi& cuda, CUgraphNode node, Attribute attribute);

/// Throws Error.
void writeAttribute(const CudaApi& cuda, CUgraphNode node, Attribute attribute, const Value& value,
                    CUdeviceptr windowBase = 0);

} // namespace graphtune
