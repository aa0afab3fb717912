#pragma once

#include "core/model/attribute.h"

#include <map>

namespace graphtune {

/// What CUPTI says of kernels as they really ran.
class KernelRecords {
public:
    /// Loads CUPTI and starts recording. Throws Error.
    KernelRecords();

    /// The attributes of the last kernel that has ended since the previous call. Empty if there was none.
    std::map<Attribute, Value> takeLast() const;
};

} // namespace graphtune
